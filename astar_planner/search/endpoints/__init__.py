"""Planning from a blocked start, or to a blocked goal."""
