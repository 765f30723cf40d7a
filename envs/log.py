"""Warnings for the user. They go to standard error, unless the logger "mincog" is configured otherwise."""

import logging
from functools import cache

log_warning = logging.getLogger("mincog").warning


@cache
def warn_once(message: str) -> None:
    """Log `message` as a warning, unless this function has already logged it in this process."""
    log_warning(message)
