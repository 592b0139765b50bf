"""Other tools' interfaces to parttrack."""
