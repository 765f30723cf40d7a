"""Runs torch code on lanes, so that any controller can be compiled with its task."""
