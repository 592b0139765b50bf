"""Errors in words for the page."""

import logging


def error_message(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    if isinstance(error, ValueError | OSError):
        return str(error)
    logging.getLogger(__name__).error("Unexpected error", exc_info=error)
    return f"parttrack itself failed ({type(error).__name__}). The terminal has the details."
