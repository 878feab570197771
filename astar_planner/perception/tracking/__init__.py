"""Telling what moves from what stays, and where it is going."""
