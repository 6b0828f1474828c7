"""Shapes, calipers, corners and sharpness."""
