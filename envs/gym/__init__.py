"""Adapters that expose a task as a single env, a vector env or a parallel env."""
