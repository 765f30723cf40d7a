"""An editable install puts the folder above on the path, and this package replaces itself with the clone's package.

An import hook would lose to the clone's own folder, when that is named mincog and Python starts beside it. The
clone's root on the path would let our envs/ and agents/ hide a user's.
"""

import importlib.util
import sys
from pathlib import Path

_spec = importlib.util.spec_from_file_location(__name__, Path(__file__).parents[2] / "__init__.py")
sys.modules[__name__] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules[__name__])
