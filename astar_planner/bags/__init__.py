"""ROS 1 and ROS 2 bags, read with no ROS, and what they say about a robot."""
