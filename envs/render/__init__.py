"""Rendering of episodes to images, and a window to display them."""
