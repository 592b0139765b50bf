"""The `parttrack` command."""

from parttrack.cli.app import main

__all__ = ["main"]
