"""The follower node: a Path in, cmd_vel out."""
