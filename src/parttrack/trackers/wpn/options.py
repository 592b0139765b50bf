"""What a user may set in the weighted P-N learning tracker."""

from dataclasses import dataclass

from parttrack.trackers.options import TrackerOptions, between


@dataclass(frozen=True, kw_only=True, eq=False)
class PNBlocksOptions(TrackerOptions):
    cells: int = between(4, 36, default=16)
    """About how many cells the box is cut into. The grid follows the box's shape."""
    blocks: int = between(1, 36, default=12)
    """How many of the cells are tracked. The rest are spares."""
    ferns: int = between(1, 64, default=14)
    """Ferns in each block's classifier. More are steadier and slower."""
    features: int = between(1, 6, default=5)
    """2-bit patterns in each fern. More tell descriptors-alikes apart, but forgive less change."""
    threshold: float = between(0.0, 1.0, default=0.4)
    """A block is valid when its confidence is above this, or 0.6 of it if flow agrees."""
    first_warps: int = between(20, 5000, default=500)
    """Warped copies of each cell learned from a box that the user gives."""
    warps: int = between(0, 100, default=10)
    """Warped copies of each valid block learned from a tracked frame."""
    reach: float = between(0.25, 3.0, default=0.75)
    """How far to search, in sizes of the object. When that finds little, twice as far is tried."""
    weighted: bool = True
    """Weigh each label by the sample's record. Off is plain P-N learning."""
    replacement: bool = True
    """Swap an invalid block for a spare cell."""
    resize: bool = True
    """Let the blocks vote on the object's size. Off keeps the first size."""
