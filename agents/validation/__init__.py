"""Checks that a user's controller is run as it is written."""
