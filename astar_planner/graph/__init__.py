"""Searches on adjacency lists: route graphs, roads and navigation meshes."""
