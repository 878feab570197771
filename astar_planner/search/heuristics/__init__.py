"""Lower bounds on the cost to a target: distance metrics and landmarks."""
