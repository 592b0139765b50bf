"""The fitted weights that ship in the package. All trackers share them, and none pickles them."""

from functools import cache
from importlib.resources import files

import numpy as np

from parttrack.arrays import Floats


@cache
def shipped_weights(package: str, name: str) -> dict[str, Floats]:
    with files(package).joinpath(f"{name}.npz").open("rb") as file, np.load(file) as stored:
        return {key: stored[key].astype(np.float32, order="C") for key in stored}
