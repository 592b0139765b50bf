import pytest

from parttrack.trackers.registry import TRACKER_NAMES


@pytest.fixture(params=TRACKER_NAMES)
def name(request):
    """Each tracker in turn."""
    return request.param
