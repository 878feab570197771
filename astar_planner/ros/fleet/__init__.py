"""The fleet node: several robots on one map."""
