"""Other tools' interfaces to parttrack. Each loads on first use, without importing its tool."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
