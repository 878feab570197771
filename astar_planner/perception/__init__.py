"""What the sensors say, before it reaches the costmap."""
