"""Depth cameras and 3D lidars, whose points become a scan."""
