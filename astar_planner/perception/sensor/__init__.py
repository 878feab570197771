"""One model of each range sensor, learned while it runs."""
