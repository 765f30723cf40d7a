"""The built-in controllers, and their wiring."""
