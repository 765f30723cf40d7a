"""Evaluation, evolution and analysis."""
