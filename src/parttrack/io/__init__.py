"""Rows and keyframes, the tables that store them, and safe writing of files."""
