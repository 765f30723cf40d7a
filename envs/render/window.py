"""A pygame window that displays frames and reads the keyboard."""

import os

import numpy as np

from ..checks import InputError

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SDL turns SIGTERM into an event, and the process survives it
import pygame


class Window:
    """A window that appears at the first call of `show`, with the size of that frame."""

    def __init__(self, title: str) -> None:
        pygame.display.init()
        self.title = title
        self.is_open = True
        self._clock = pygame.time.Clock()
        self._window: pygame.Window | None = None

    @classmethod
    def open(cls, title: str) -> Window:
        """Create a window that must be visible.

        Raises:
            InputError: If there is no display, in which case SDL falls back to its offscreen driver.
        """
        window = cls(title)
        if pygame.display.get_driver() == "offscreen":
            raise InputError("there is no screen to open a window on (the SDL video driver is 'offscreen')")
        return window

    def show(self, frame: np.ndarray, rate: float) -> None:
        """Display `frame`, of shape (height, width, 3), and sleep to limit the frame rate to `rate` per second.

        The close button and the escape key close the window. After that, this method does nothing.
        """
        if not self.is_open:
            return
        if not self._window:
            height, width = frame.shape[:2]
            self._window = pygame.Window(self.title, (width, height))
        surface = pygame.surfarray.make_surface(frame.swapaxes(0, 1))  # pygame indexes by [x, y]
        self._window.get_surface().blit(surface, (0, 0))
        self._window.flip()
        self._clock.tick(rate)
        is_close_requested = any(event.type in (pygame.QUIT, pygame.WINDOWCLOSE) for event in pygame.event.get())
        if is_close_requested or self.is_key_pressed("escape"):
            self.close()

    def is_key_pressed(self, key: str) -> bool:
        """Return whether the key with the pygame name `key`, such as "left", is pressed."""
        return pygame.key.get_pressed()[pygame.key.key_code(key)]

    def close(self) -> None:
        if self._window:
            self._window.destroy()
        self._window = None
        self.is_open = False
