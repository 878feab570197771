"""What the Navigator is told: maps, poses and scans, and whether each can be trusted."""
