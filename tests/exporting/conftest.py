import warnings

import pytest


@pytest.fixture(scope="session")
def supervision():
    with warnings.catch_warnings(action="ignore"):
        return pytest.importorskip("supervision")
