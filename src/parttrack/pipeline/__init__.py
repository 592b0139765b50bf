"""Keyframes in, rows out: segments, passes, incremental edits and batches."""
