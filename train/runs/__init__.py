"""Starts and resumes runs and studies: resolves their settings, and schedules their seeds."""
