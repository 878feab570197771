"""What the base will do with a command, learned while it drives."""
