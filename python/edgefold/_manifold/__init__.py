"""Manifolds of patches: training, projection and files."""
