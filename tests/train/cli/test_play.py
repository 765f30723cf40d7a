"""`mincog play`."""

from itertools import count

from mincog.envs.render.window import Window


def test_play_converts_pressed_keys_to_actions(cli, monkeypatch):
    frame_indices = count()

    def is_key_pressed(window, key):
        return key == "right" or (key == "escape" and next(frame_indices) >= 12)

    monkeypatch.setattr(Window, "is_key_pressed", is_key_pressed)
    assert "agent_x 22.5" in cli("play", "BlindCatcher-v0", "--env-arg", "fall_speed=100")


def test_play_rejects_task_without_key_bindings(cli):
    cli("play", "ChemoQuadruped-v0", fails="cannot be played")
