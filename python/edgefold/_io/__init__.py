"""Pixels in from arrays and files, and tables out."""
