"""Renders the data of analyses as figures, tables and pages."""
