"""Orientation fields."""
