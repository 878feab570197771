"""Where the robot has been, and how far its pose can be trusted."""
