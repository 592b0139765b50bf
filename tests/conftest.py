import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of real, labelled video."""
    folder = os.environ.get("PARTTRACK_DATA")
    if not folder:
        pytest.skip("PARTTRACK_DATA is not set")
    return Path(folder)
