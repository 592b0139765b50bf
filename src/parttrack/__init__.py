"""Draw a box on one frame and follow that object through the video.

The public names are listed in `__init__.pyi` and load on first use. No module of this package may
share a name with one of its functions, or importing the module would replace the function.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
