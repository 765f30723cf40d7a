"""Video frames of a recorded episode, and their encoding as GIF or MP4."""

import io
from collections.abc import Iterator, Sequence

import imageio.v3 as imageio
import numpy as np
from PIL import Image

from ...agents.controller import Controller
from ...agents.intervention_schedule import Treatment, as_list
from ...envs.core.episode import EpisodeDynamics
from ...envs.lanes import pytree
from ...envs.render.canvas import SIZE
from ...envs.render.frames import render_frame
from ..analysis.elements import is_memory_only
from ..evaluation.results import Recording
from .elements import format_label
from .style import create_subplots, render_pixels, styled

VIDEO_SUFFIXES = (".gif", ".mp4")
FRAME_RATE = 25  # frames per second
PANEL_WIDTH = 320  # pixels
PANEL_DPI = 100
MAX_NEURON_LABELS = 30
GIF_COLOUR_COUNT = 128
PALETTE_SAMPLE_COUNT = 6  # about this many frames determine a GIF's palette


class ActivityPanel:
    """A heat map of `activity`, of shape (steps + 1, neurons), that is revealed from left to right as time passes."""

    @styled
    def __init__(self, activity: np.ndarray, neuron_names: Sequence[str], title_lines: Sequence[str]) -> None:
        figure, axes = create_subplots(size=(PANEL_WIDTH / PANEL_DPI, SIZE[1] / PANEL_DPI))
        figure.set_dpi(PANEL_DPI)
        low, high = _compute_colour_limits(activity)
        colour_map = "RdBu" if low < 0 else "Blues"
        axes.imshow(activity.T, cmap=colour_map, vmin=low, vmax=high, aspect="auto", interpolation="nearest")
        if len(neuron_names) <= MAX_NEURON_LABELS:
            axes.set_yticks(range(len(neuron_names)), neuron_names)
        axes.set(xlabel="step")
        axes.set_title("\n".join(["neurons' outputs", *title_lines]), wrap=True)
        self._image = render_pixels(figure)
        self._last_step = len(activity) - 1

        # Matplotlib measures y upwards, whereas image rows run downwards.
        left, bottom, right, top = axes.get_window_extent().extents.round().astype(int).tolist()
        height = len(self._image)
        self._plot_rows = slice(height - top, height - bottom)
        self._first_column = left + 1
        self._plot_width = right - left

    def render_step(self, step: int) -> np.ndarray:
        """Return the panel's pixels, with the steps after `step` painted white."""
        revealed_width = self._plot_width * step // self._last_step
        hidden_columns = slice(self._first_column + revealed_width, self._first_column + self._plot_width)
        image = self._image.copy()
        image[self._plot_rows, hidden_columns] = 255
        return image


def _compute_colour_limits(activity: np.ndarray) -> tuple[float, float]:
    """Return (0, 1) or (-1, 1), scaled up if the finite values of `activity` exceed that range."""
    finite_values = activity[np.isfinite(activity)]
    high = float(np.abs(finite_values).max(initial=1))
    low = -high if finite_values.min(initial=0) < 0 else 0
    return low, high


def describe_treatment(controller: Controller, lesions: Sequence[str], interventions: Treatment) -> list[str]:
    """Return the activity panel's title lines: one for all `lesions`, and one for each of `interventions`."""
    lines = []
    if lesions:
        labels = [format_label(name, is_memory_only(controller, [name])) for name in as_list(lesions)]
        lines.append(f"without {', '.join(labels)}")
    for intervention in as_list(interventions):
        lines.append(format_label(str(intervention), is_memory_only(controller, [intervention])))
    return lines


def render_frames(
    dynamics: EpisodeDynamics,
    episode: Recording,
    max_frame_count: int,
    neuron_names: Sequence[str] = (),
    title_lines: Sequence[str] = (),
) -> Iterator[np.ndarray]:
    """Yield evenly spaced RGB frames of `episode`. With `neuron_names`, an `ActivityPanel` is to the scene's right."""
    state_count = len(episode.observation)
    steps = np.linspace(0, state_count - 1, min(max_frame_count, state_count)).round().astype(int)
    panel = ActivityPanel(episode.activity, neuron_names, title_lines) if neuron_names else None
    for step in steps.tolist():
        state_row = np.array([leaf[step] for leaf in pytree.leaves(episode.whole)])
        trail = list(episode.info["position"][: step + 1]) if "position" in episode.info else []
        scene = render_frame(dynamics, dynamics.unpack_row(state_row), trail)
        yield scene if panel is None else np.hstack([scene, panel.render_step(step)])


def encode_video(frames: Sequence[np.ndarray], suffix: str) -> bytes:
    """Encode RGB `frames` in the format of `suffix`, which is one of `VIDEO_SUFFIXES`."""
    if suffix == ".mp4":
        return imageio.imwrite("<bytes>", frames, extension=suffix, plugin="FFMPEG", fps=FRAME_RATE, macro_block_size=2)
    # One palette for all frames prevents flicker, and lets the GIF store only the pixels that change.
    sample_stride = max(1, len(frames) // PALETTE_SAMPLE_COUNT)
    sample_image = Image.fromarray(np.vstack(frames[::sample_stride]))
    palette = sample_image.quantize(GIF_COLOUR_COUNT, Image.Quantize.FASTOCTREE)
    images = [Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    buffer = io.BytesIO()
    images[0].save(
        buffer, "GIF", save_all=True, append_images=images[1:], duration=1000 // FRAME_RATE, loop=0, optimize=False
    )
    return buffer.getvalue()
