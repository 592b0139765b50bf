"""A finished track as a video: drawn, hidden or followed."""
