"""Builds the manifolds that edgefold ships. It is not part of the installed package."""
