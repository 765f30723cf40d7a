"""The constants of Slocum, Downey & Beer (2000), whose circles fall towards a circular agent with nine rays."""

import math

RAY_COUNT = 9
RAY_SPACING = math.pi / 48  # rad
RAY_RANGE = 205.0  # world units, like the lengths below
RADIUS = 13.0  # of a falling circle
START_HEIGHT = 190.0  # of a circle's centre
END_HEIGHT = 15.0  # of a circle's centre, when it lands
