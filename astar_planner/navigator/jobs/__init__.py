"""What the robot was asked to do, and how far it has got."""
