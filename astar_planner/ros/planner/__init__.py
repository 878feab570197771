"""The planner node: goals, maps and scans in, paths and statuses out."""
