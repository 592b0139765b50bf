"""What a user may set in the weighted part model tracker."""

from dataclasses import dataclass
from typing import Literal

from parttrack.learning.mixture import MixtureStart
from parttrack.trackers.options import TrackerOptions, between


@dataclass(frozen=True, kw_only=True, eq=False)
class WeightedPartsOptions(TrackerOptions):
    parts: int = between(1, 9, default=4)
    """How many parts hang on the root."""
    part_choice: Literal["fixed", "grid", "shaped"] = "shaped"
    """The paper's Init 1, 2 and 3: parts of a fixed size on the root filter's strongest regions,
    an even split of the box, or the strongest regions in whatever shape suits them."""
    part_weights: bool = True
    """Whether mixtures weigh the parts. If not, every weight is 1 and nothing is `occluded`."""
    gaussians: int = between(1, 10, default=3)
    """Components in each part's mixture."""
    mixture_start: MixtureStart = "main"
    """Which Gaussians begin on the part's first look: one "main" one, all ("mean") or none
    ("random")."""
    mixture_rate: float = between(0.001, 1.0, default=0.05)
    """How fast a new look becomes familiar. Higher forgives change, and occluders, sooner."""
    filter_rate: float = between(0.001, 1.0, default=0.03)
    """How fast the filters that search follow those being trained. Higher adapts, and drifts,
    sooner; 1 searches with the latest filters, as the paper does."""
    part_gate: float = between(0.0, 1.0, default=0.4)
    """The share of its usual score that a part must reach in order to learn."""
    root_gate: float = between(0.0, 1.0, default=0.25)
    """The same for the root. Lower gates follow a changing object further, and learn an occluder
    sooner."""
    pool_size: int = between(2, 200, default=20)
    """Past views kept for the root and for each part."""
    search_cells: int = between(6, 30, default=12)
    """How far the object may move between frames, in twelfths of the box's mean side. The time
    of an update grows with its square."""
    motion_prior: float = between(0.0, 10.0, default=0.3)
    """The share of the root's usual score that a jump of the box's mean side costs."""
