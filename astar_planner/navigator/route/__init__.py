"""The path to a goal: when to search, and which path to hold."""
