"""Locomotion-v0: forward locomotion of a bundled body or of any URDF model."""
