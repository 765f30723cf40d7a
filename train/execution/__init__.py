"""Executors, which run independent jobs in local processes or on a Ray cluster."""
