from .detections import SupervisionTracker as SupervisionTracker
from .opencv import OpenCVTracker as OpenCVTracker
from .toolkits import GOT10kTracker as GOT10kTracker
from .toolkits import VOTTracker as VOTTracker
