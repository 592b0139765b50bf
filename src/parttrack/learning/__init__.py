"""Online models that know nothing of video."""
