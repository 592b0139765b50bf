"""The `parttrack` command."""
