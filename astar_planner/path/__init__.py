"""From a route's cells to the smooth, evenly spaced poses that a controller follows."""
