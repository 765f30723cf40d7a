"""Rigid-body simulation on a flat floor, by the batched engine or by PyBullet. It is independent of any task."""
