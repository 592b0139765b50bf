"""Pixels in, features out."""
