"""Planning over position and heading, for a body of any shape."""
