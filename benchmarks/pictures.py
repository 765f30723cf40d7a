"""Generate the manual's animations and figures of the bundled champions: `python benchmarks/pictures.py`.

Run it from the repository's root. It overwrites the files in docs/images.
"""

import re
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import mincog
from mincog.train.plotting.replay import encode_video, render_frames
from mincog.train.plotting.style import render_png

IMAGE_DIRECTORY = Path("docs/images")
FRAME_COUNT = 90
FRAME_SIZE = (280, 280)  # pixels

# By file name: the env id of the champion, and the options of the trial.
CHAMPION_ANIMATIONS = {
    "walker": ("VisualWalker-v0", {"offset": -95}),
    "catcher": ("BlindCatcher-v0", {"offset": 75}),
    "quadruped": ("ChemoQuadruped-v0", {"source": (6, -4)}),
    "legged": ("LeggedWalker-v0", {}),
    "discrimination": ("ObjectDiscrimination-v0", {"offset": 30, "shape": "circle"}),
    "diagonal": ("DiagonalCatcher-v0", {"offset": -35, "drift": 0.95}),
    "attention": ("SelectiveAttention-v0", {"offset": (45, -20), "drift": (1, -0.5), "speed": (3.5, 1.4)}),
    "relational": ("RelationalCategorization-v0", {"sizes": (30, 38)}),
    "crossing": ("PerceptualCrossing-v0", {"starts": (560, 40)}),
    "plume": ("PlumeQuadruped-v0", {"source": (4.5, 0.8)}),
    "locomotion": ("Locomotion-v0", {}),
}
WORM_TRIAL = {"food": (3.5, 3), "heading": -2.5}


def find_snippet(page_name, marker):
    """Return the first Python code block in the manual's page `page_name` that contains `marker`."""
    page = Path("docs", page_name).read_text("utf-8")
    return next(snippet for snippet in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if marker in snippet)


def evolve_worm():
    """Register the manual's example task, and return an agent that is evolved on it."""
    exec(find_snippet("own-task.md", "# worm.py"), {"__name__": __name__})
    with tempfile.TemporaryDirectory() as run_directory:
        return mincog.load(mincog.evolve("Worm-v0", run_directory, quiet=True))


def write_animation(name, agent, trial):
    episode = mincog.score(agent, trials=[trial], record=True).recording.episode(0, 0)
    frames = render_frames(mincog.Evaluator.of(agent).adapter.dynamics, episode, FRAME_COUNT)
    resized_frames = [np.array(Image.fromarray(frame).resize(FRAME_SIZE)) for frame in frames]
    (IMAGE_DIRECTORY / f"{name}.gif").write_bytes(encode_video(resized_frames, ".gif"))


def plot_oscillator():
    """Return the phase portrait of the manual's two-neuron oscillator."""
    setup_code, _, _ = find_snippet("analysis.md", "limit_cycles").partition("print(")
    variables = {"mincog": mincog}
    exec(setup_code, variables)
    return variables["pair"].phase_portrait().figures["phase-portrait"]


def plot_frozen_motor(catcher):
    conditions = {
        f"M_R frozen for {step_count} steps": [mincog.freeze("M_R", 3900, 3900 + step_count)]
        for step_count in (100, 200, 300)
    }
    trials = {"offset": [-80, -65, -50, -35, -20]}
    return mincog.intervene(catcher, conditions, trials=trials, outcome="agent_x", hold=100).figures["interventions"]


def plot_figures():
    """Return the manual's figures, by file name."""
    catcher = mincog.load("BlindCatcher-v0")
    sweep_grid = {"offset": np.linspace(-50, 50, 81), "drift": np.linspace(-1, 1, 81)}
    return {
        "lesions": mincog.lesion("ChemoQuadruped-v0").figures["lesions"],
        "oscillator": plot_oscillator(),
        "memory": mincog.analyze(catcher).figures["memory"],
        "interventions": plot_frozen_motor(catcher),
        "information": mincog.information(catcher).figures["information"],
        "map": mincog.sweep("DiagonalCatcher-v0", sweep_grid).figures["sweep-offset-drift"],
    }


def main():
    for name, (env_id, trial) in CHAMPION_ANIMATIONS.items():
        write_animation(name, mincog.load(env_id), trial)
    write_animation("worm", evolve_worm(), WORM_TRIAL)
    for name, figure in plot_figures().items():
        (IMAGE_DIRECTORY / f"{name}.png").write_bytes(render_png(figure))


if __name__ == "__main__":
    main()
