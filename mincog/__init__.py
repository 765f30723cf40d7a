"""Embodied, minimally cognitive agents. Importing this registers the tasks with Gymnasium."""

from pathlib import Path

import lazy_loader

__version__ = "0.7.0"

# The wheel has envs/, agents/ and train/ inside this folder. A clone has links to them, unless git could make none.
if not (Path(__file__).parent / "envs").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

from . import envs as envs

# The public names are those in __init__.pyi. Each is imported at its first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
