"""Datasets, metrics, protocols, peers and reports."""
