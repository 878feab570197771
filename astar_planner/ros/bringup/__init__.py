"""Starting nodes, from launch files or as plain processes."""
