"""`mincog.replay`."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.files.storage import write_atomically
from ...agents.intervention_schedule import Treatment
from ...envs.checks import InputError, check_name, check_number
from ...envs.core.registry import make_third_party_env
from ...envs.core.trials import Trials
from ..analysis.replay import replay_actions, select_replay_trials
from ..analysis.scoring import PolicySource, create_policy_adapter, resolve_agent, score
from ..evaluation.results import Result
from ..plotting.replay import FRAME_RATE, VIDEO_SUFFIXES, describe_treatment, encode_video, render_frames

MAX_FRAMES = 3000  # the frames of a file are all held in memory


def replay(
    policy: PolicySource,
    out: str | Path | None = None,
    env: str | None = None,
    trials: Trials | None = None,
    frames: int = 125,
    activity: bool = True,
    lesions: Sequence[str] = (),
    lesions_start: int = 0,
    seed: int = 0,
    batched: bool = False,
    interventions: Treatment = (),
    **env_args: Any,
) -> Result:
    """Render a policy's episodes to a GIF, an MP4 or a window.

    Args:
        policy: An agent, a source that `load` accepts, or a function or a model as in `score`.
        out: The path of a .gif or .mp4 file. With None, a window opens.
        env: The env's id. It is required for a function or a model; for an agent, it is as in `load`.
        trials: The trials, as in `score`. The default is two trials of the task's example set, or one random trial
            of a third-party env.
        frames: The maximum number of frames for each trial.
        activity: Whether to plot an agent's neuron outputs beside the scene. Third-party envs have no such plot.
        lesions: The names of the elements to silence.
        lesions_start: The step at which `lesions` begin.
        seed: The seed of random trials.
        batched: Whether a function takes the observations of all trials at once.
        interventions: The interventions to apply, such as those that `clamp` returns.
        **env_args: Arguments of the env, which override the agent's.

    Returns:
        The result of the episodes, with its recording.

    Raises:
        InputError: If `out` has another suffix, the file would exceed 3,000 frames, or a third-party env has no
            render mode "rgb_array".
    """
    agent = resolve_agent(policy, env)
    policy = agent or policy
    with closing(create_policy_adapter(policy, env, env_args)) as adapter:
        if trials is None:
            trials = select_replay_trials(adapter, seed)
        trial_count = len(adapter.resolve_trials(trials, seed, symmetric=False)["seed"])
        dynamics = adapter.dynamics
    frames = check_number("frames", frames, 2, MAX_FRAMES, int)
    if out is not None:
        _check_video_file(Path(out), frames, trial_count)
    result = score(
        policy,
        env=env,
        trials=trials,
        seed=seed,
        batched=batched,
        lesions=lesions,
        lesions_start=lesions_start,
        record=True,
        interventions=interventions,
        **env_args,
    )

    if dynamics is None:
        env_id = agent.env_id if agent else str(env)
        agent_env_args = agent.env_args if agent else {}
        with make_third_party_env(env_id, agent_env_args | env_args | {"render_mode": "rgb_array"}) as rendering_env:
            _output_frames(replay_actions(rendering_env, agent, result, frames), out)
        return result
    neuron_names = agent.controller.neurons if agent and activity else ()
    title_lines = describe_treatment(agent.controller, lesions, interventions) if agent else []
    episodes = [result.get_recording().episode(0, trial_index) for trial_index in range(trial_count)]
    frames_by_episode = [render_frames(dynamics, episode, frames, neuron_names, title_lines) for episode in episodes]
    _output_frames(chain.from_iterable(frames_by_episode), out)
    return result


def _check_video_file(path: Path, frames_per_trial: int, trial_count: int) -> None:
    check_name(path.suffix.lower(), VIDEO_SUFFIXES, "file suffix")
    if frames_per_trial * trial_count > MAX_FRAMES:
        raise InputError(
            f"a file holds at most {MAX_FRAMES:,} frames, not {trial_count:,} trials of frames={frames_per_trial:,}"
        )


def _output_frames(frames: Iterable[np.ndarray], out: str | Path | None) -> None:
    if out is None:
        _show_frames(frames)
        return
    path = Path(out)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, encode_video(list(frames), path.suffix.lower()))


def _show_frames(frames: Iterable[np.ndarray]) -> None:
    from ...envs.render.window import Window  # only a window needs pygame

    with closing(Window.open("mincog replay")) as window:
        for frame in frames:
            if not window.is_open:
                break
            window.show(frame, FRAME_RATE)
