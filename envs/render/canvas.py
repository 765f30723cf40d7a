"""Anti-aliased drawing in a task's world coordinates."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

type Point = Sequence[float] | np.ndarray
type Colour = str | tuple[int, ...]

SIZE = (480, 480)  # a frame's width and height, in pixels
OVERSAMPLING = 2  # image pixels per frame pixel, on each axis; downsampling the image anti-aliases it

BACKGROUND = "#ffffff"  # white
INK = "#24292f"  # near black, for text and outlines
FAINT = "#cfd4da"  # light grey
AGENT = "#2166ac"  # blue
TARGET = "#d6452c"  # red
ACTIVE = "#f0a202"  # orange, for active sensors and contacts

_load_font = cache(ImageFont.load_default)


class Canvas:
    """The drawing surface that `Task.draw` receives.

    Positions and radii are in world units, with y up; line widths are in pixels. A colour is a name, "#rrggbb" or an
    RGB tuple. The initial view is 2 units wide and centred on the origin.

    Args:
        size: The width and height, in pixels.
    """

    def __init__(self, size: tuple[int, int] = SIZE) -> None:
        width, height = size
        self.image = Image.new("RGB", (width * OVERSAMPLING, height * OVERSAMPLING), BACKGROUND)
        self._image_draw = ImageDraw.Draw(self.image)
        self.view((0, 0), 2)

    def view(self, centre: Point, span: float) -> None:
        """Set the region of the world that subsequent calls draw.

        Args:
            centre: The world position (x, y) at the centre of the canvas.
            span: The width of the canvas, in world units.
        """
        # Arithmetic on Python floats is faster than on NumPy scalars.
        self._centre = tuple(map(float, centre))
        self._pixels_per_unit = self.image.width / float(span)

    def _convert_to_pixels(self, points: Iterable[Point]) -> list[tuple[float, float]]:
        """Convert world coordinates to those of the oversampled image, in which y points down."""
        centre_x, centre_y = self._centre
        scale = self._pixels_per_unit
        half_width = self.image.width / 2
        half_height = self.image.height / 2
        return [(half_width + (x - centre_x) * scale, half_height - (y - centre_y) * scale) for x, y in points]

    def line(self, points: Iterable[Point], colour: Colour, width: float = 1) -> None:
        """Draw a polyline.

        Args:
            points: The vertices (x, y), in order.
            colour: The line's colour.
            width: The line's width, in pixels.
        """
        self._image_draw.line(self._convert_to_pixels(points), colour, round(width * OVERSAMPLING))

    def rod(self, start: Point, end: Point, radius: float, colour: Colour) -> None:
        """Draw a line segment whose thickness is in world units.

        Args:
            start: One endpoint (x, y).
            end: The other endpoint.
            radius: Half the thickness.
            colour: The segment's colour.
        """
        self.line([start, end], colour, 2 * radius * self._pixels_per_unit / OVERSAMPLING)

    def polygon(self, points: Iterable[Point], colour: Colour) -> None:
        """Draw a filled polygon.

        Args:
            points: The vertices (x, y), in order.
            colour: The fill colour.
        """
        self._image_draw.polygon(self._convert_to_pixels(points), colour)

    def disc(self, centre: Point, radius: float, colour: Colour, outline: Colour | None = None) -> None:
        """Draw a filled circle.

        Args:
            centre: Its centre (x, y).
            radius: Its radius.
            colour: The fill colour.
            outline: The colour of a one-pixel outline, or None for no outline.
        """
        pixel_centre = self._convert_to_pixels([centre])[0]
        self._image_draw.circle(pixel_centre, radius * self._pixels_per_unit, colour, outline, OVERSAMPLING)

    def haze(self, centre: Point, radius: float, colour: tuple[int, int, int], opacity: float) -> None:
        """Draw a translucent filled circle.

        Args:
            centre: Its centre (x, y).
            radius: Its radius.
            colour: The fill colour, as red, green and blue from 0 to 255.
            opacity: From 0 (transparent) to 1 (opaque).
        """
        blending_draw = ImageDraw.Draw(self.image, "RGBA")
        pixel_centre = self._convert_to_pixels([centre])[0]
        blending_draw.circle(pixel_centre, radius * self._pixels_per_unit, (*colour, round(255 * opacity)))

    def caption(self, text: str) -> None:
        """Draw text in the top left corner.

        Args:
            text: The caption.
        """
        self._image_draw.text((8 * OVERSAMPLING, 6 * OVERSAMPLING), text, INK, _load_font(14 * OVERSAMPLING))

    def inset(self, other: Canvas, left: int, top: int) -> None:
        """Draw a border on a smaller canvas, and paste it onto this one.

        Args:
            other: The canvas to paste, created with `Canvas((width, height))`.
            left: The distance from this canvas's left edge, in pixels.
            top: The distance from this canvas's top edge, in pixels.
        """
        border = (0, 0, other.image.width - 1, other.image.height - 1)
        other._image_draw.rectangle(border, fill=None, outline=FAINT, width=OVERSAMPLING)
        self.image.paste(other.image, (left * OVERSAMPLING, top * OVERSAMPLING))
