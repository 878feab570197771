"""The ROS 2 nodes. They convert messages and own the threads; no other folder imports ROS."""
