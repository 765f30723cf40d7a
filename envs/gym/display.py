"""Gymnasium's render modes, for single and vector envs."""

from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.error import ResetNeeded

from ..checks import check_name
from ..task import get_engine
from .batch import Batch

if TYPE_CHECKING:
    from ..render.window import Window

RENDER_MODES = ["human", "rgb_array"]
WINDOW_FPS = 40  # the target frame rate; the window skips env steps to approximate it


class Display:
    """Renders the episodes of a batch: all of them as arrays, or the first in a window."""

    def __init__(self, batch: Batch, render_mode: str | None) -> None:
        if render_mode is not None:
            check_name(render_mode, RENDER_MODES, "render_mode")
        self.batch = batch
        self.render_mode = render_mode
        self.render_fps = max(1, round(batch.task.frames_per_second / batch.task.frame_skip))  # env steps per second
        self.metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": self.render_fps}
        if engine := get_engine(batch.task):
            self.metadata["engine"] = engine.name
        self._records_trails = render_mode is not None and "position" in batch.dynamics.info_shapes
        self.needs_step_updates = self._records_trails or render_mode == "human"
        self._trails: dict[int, list[np.ndarray]] = {}  # the positions so far, by episode index
        self._window: Window | None = None
        self._update_count = 0

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None}

    def update(self, info: dict[str, Any], reset_indices: np.ndarray | None = None) -> None:
        """Extend the trails with `info["position"]`, clearing those at `reset_indices` first, and update the window."""
        if self._records_trails:
            if reset_indices is not None:
                for index in reset_indices.tolist():
                    self._trails[index] = []
            position_shape = self.batch.dynamics.info_shapes["position"]
            positions = np.array(info["position"]).reshape(self.batch.episode_count, *position_shape)
            for index, position in enumerate(positions):
                self._trails[index].append(position)
        if self.render_mode == "human":
            stride = max(1, round(self.render_fps / WINDOW_FPS))
            if self._update_count % stride == 0:
                self._update_window(self.render_fps / stride)
            self._update_count += 1

    def render(self) -> tuple[np.ndarray, ...] | None:
        """Return a frame for each episode in the mode "rgb_array", and otherwise None."""
        if self.render_mode != "rgb_array":
            return None
        if not self.batch.has_started:
            raise ResetNeeded("call reset() before render()")
        return tuple(self._render_frame(index) for index in range(self.batch.episode_count))

    def _render_frame(self, index: int) -> np.ndarray:
        from ..render.frames import render_frame

        return render_frame(self.batch.dynamics, self.batch.get_episode(index), self._trails.get(index, ()))

    def _update_window(self, frames_per_second: float) -> None:
        from ..render.window import Window

        self._window = self._window or Window(type(self.batch.task).__name__)
        self._window.show(self._render_frame(0), frames_per_second)

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._window = None
