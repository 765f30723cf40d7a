"""`mincog.replay` and its command."""

import imageio.v3 as imageio
import pytest

import mincog
from mincog import InputError
from mincog.envs.render.window import Window

VISUAL_WALKER = "VisualWalker-v0"


@pytest.mark.parametrize("file_name", ["walk.gif", "walk.mp4"])
def test_video_has_the_requested_frames_and_shows_motion(cli, file_name):
    cli("replay", VISUAL_WALKER, "--trial", "offset=80", "--frames", 9, "--lesion", "B", "--out", file_name)
    frames = imageio.imread(file_name)
    assert frames.shape == (9, 480, 800, 3)
    assert abs(frames[0].astype(int) - frames[-1]).mean() > 5


def test_unsupported_file_suffix_is_rejected(cli):
    cli("replay", VISUAL_WALKER, "--out", "walk.png", fails="file suffix")


def test_function_is_replayed_in_a_window(tmp_cwd, monkeypatch):
    displayed_frames = []
    original_show = Window.show

    def record_and_show(window, frame, frame_rate):
        displayed_frames.append(frame)
        return original_show(window, frame, frame_rate)

    monkeypatch.setattr(Window, "show", record_and_show)
    result = mincog.replay(lambda _: [-1, 1], env="BlindCatcher-v0", trials=1, frames=4)
    assert len(displayed_frames) == 4
    assert result.outcomes["agent_x"].item() == 250


def test_unsupported_policy_raises_input_error(tmp_cwd):
    with pytest.raises(InputError, match="object"):
        mincog.replay(object(), "replay.gif", env=VISUAL_WALKER)
