"""Poses and the robot's outline."""
