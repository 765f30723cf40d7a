"""File formats: those of mincog, and Beer's .ns circuits."""
