from . import adapters as adapters
from . import synthetic as synthetic
from .analysis.stretches import Stretch as Stretch
from .analysis.tracks import doubtful_stretches as doubtful_stretches
from .analysis.tracks import find_stretches as find_stretches
from .evaluation.evaluate import evaluate as evaluate
from .evaluation.results import Evaluation as Evaluation
from .exporting.formats import export as export
from .geometry import Box as Box
from .io.rows import Keyframe as Keyframe
from .io.rows import Row as Row
from .io.track_files import read_track as read_track
from .io.track_files import write_track as write_track
from .pipeline.batch import ClipResult as ClipResult
from .pipeline.batch import batch as batch
from .pipeline.runner import track as track
from .rendering.video import render as render
from .trackers.contract import Tracker as Tracker
from .trackers.fusion import FusionTracker as FusionTracker
from .trackers.multi import MultiTracker as MultiTracker
from .trackers.registry import create as create
from .trackers.result import Part as Part
from .trackers.result import Result as Result
from .trackers.result import State as State
from .trackers.wpm import WeightedPartsTracker as WeightedPartsTracker
from .trackers.wpn import PNBlocksTracker as PNBlocksTracker

__version__: str
