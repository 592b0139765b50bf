import pytest

from parttrack.trackers.registry import TRACKER_NAMES


@pytest.fixture(params=TRACKER_NAMES)
def name(request):
    """Each tracker in turn."""
    return request.param


def pytest_collection_modifyitems(items):
    """`guided` is slow, so it takes only the first of a test's seeds."""

    def is_repeat(item):
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        return parameters.get("name") == "guided" and parameters.get("seed", 0) > 0

    items[:] = [item for item in items if not is_repeat(item)]
