"""The rest of the A* family, one algorithm a file."""
