import os
from pathlib import Path

import pytest

from parttrack import sam2


@pytest.fixture(scope="session")
def real_data():
    """The folder of real, labelled video."""
    folder = os.environ.get("PARTTRACK_DATA")
    if not folder:
        pytest.skip("PARTTRACK_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def weights():
    """SAM 2.1's checkpoint. Tests never download it, and CI may not skip them."""
    if not sam2.weights_are_cached():
        stop = pytest.fail if os.environ.get("PARTTRACK_REQUIRE_MODEL") else pytest.skip
        stop("SAM 2.1's weights are not cached: docs/guided.md says how to fetch them")
    return sam2.require_weights()


@pytest.fixture(autouse=True)
def _weights_where_needed(request):
    """A test that runs over all trackers needs the weights for `guided`'s turn."""
    parameters = request.node.callspec.params if hasattr(request.node, "callspec") else {}
    if any(isinstance(value, str) and value == "guided" for value in parameters.values()):
        request.getfixturevalue("weights")
