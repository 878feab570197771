"""What the robot does when there is no way on."""
