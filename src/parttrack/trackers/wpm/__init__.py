"""The tracker of Zhao, Wang, Zhu, Wu and Lu, "Learning Weighted Part Models for Object Tracking".

Equation numbers in this package are that paper's.
"""

from parttrack.trackers.wpm.tracker import WeightedPartsTracker

__all__ = ["WeightedPartsTracker"]
