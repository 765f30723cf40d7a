"""Builds the wheel, and uses it from a directory that has an envs/, an agents/ and a train.py of its own."""

import os
import site
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
USER_SCRIPT = """
import agents, envs, train, gymnasium, mincog
assert agents.MINE and envs.MINE and train.MINE
assert "installed" in mincog.__file__, mincog.__file__
gymnasium.make("mincog:VisualWalker-v0").reset()
assert mincog.score("VisualWalker-v0", trials="paper").error[0] < 1
"""

with tempfile.TemporaryDirectory() as directory_name:
    directory = Path(directory_name)
    subprocess.run([sys.executable, "-m", "build", "--outdir", directory, ROOT], check=True, stdout=subprocess.DEVNULL)
    (wheel,) = directory.glob("*.whl")
    shipped = set(zipfile.ZipFile(wheel).namelist())
    sources = [path for package in ("envs", "agents", "train") for path in (ROOT / package).rglob("*.*")]
    expected = {f"mincog/{path.relative_to(ROOT).as_posix()}" for path in sources if "__pycache__" not in path.parts}
    expected.remove("mincog/train/run.py")  # it is shipped as train/run.py
    assert expected <= shipped, f"missing from the wheel: {expected - shipped}"
    assert not any(path.startswith(("envs/", "agents/")) for path in shipped)
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", directory / "installed", wheel], check=True
    )

    for path in ("project/envs/__init__.py", "project/agents/__init__.py", "project/train.py"):
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_text("MINE = True\n")
    # -S leaves out the editable install's path, so only the wheel can be found.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(directory / "installed"), *site.getsitepackages()])}
    for working_directory, *arguments in (
        ("project", "-c", USER_SCRIPT),
        ("project", "-m", "mincog", "train", "--env", "VisualWalker-v0", "--generations", "2", "--quiet"),
        (".", "-m", "train.run", "--help"),
    ):
        command = [sys.executable, "-S", *arguments]
        subprocess.run(
            command, cwd=directory / working_directory, env=environment, check=True, stdout=subprocess.DEVNULL
        )
    (directory / "use.py").write_text('import mincog\nmincog.Evaluator("x")([0]).eror\nmincog.evolve(3)\n')
    command = [sys.executable, "-m", "mypy", "--cache-dir", ROOT / ".mypy_cache" / "wheel", "use.py"]
    mypy_output = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True).stdout
    assert '"Result" has no attribute "eror"' in mypy_output and 'Argument 1 to "evolve"' in mypy_output, mypy_output
print(f"{wheel.name} has types, and works beside a user's own envs/, agents/ and train.py")
