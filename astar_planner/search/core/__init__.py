"""What every grid search is built from: the cost space, moves, labels, queues and stops."""
