"""Keyframes in, rows out: the run loop, file formats and batches."""
