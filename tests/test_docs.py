"""Runs every snippet in the manual, and checks the pages' links and line lengths.

To keep the snippets quick, training commands run for two generations, and tasks with a body have fewer test trials.
"""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import mincog

ROOT = Path(__file__).parents[1]
MANUAL_PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ALL_PAGES = [*MANUAL_PAGES, ROOT / "CHANGELOG.md"]
HAND_WRITTEN_PAGES = [page for page in ALL_PAGES if page.name != "reference.md"]
MAX_LINE_LENGTH = 120

CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)  # captures the language and the code
FILE_NAME_COMMENT = re.compile(r"# (\w+\.(?:py|toml))\n")  # as a block's first line, it marks the block as a file
RELATIVE_LINK = re.compile(r"\]\((?!https:)([^)#]*)#?([^)]*)\)")  # captures the path and the anchor; either may be ""
REPOSITORY_PATH = re.compile(r"[` ]((?:agents|benchmarks|docs|envs|mincog|tests|train)/[\w/.]*)[` ]")
# CI runs the installation commands and make; play, reproduce and clusters have their own tests; benchmarks are slow.
SKIPPED_COMMAND = re.compile(
    r"^(make|pip|python3|source|tensorboard|mincog (play|reproduce)|python (benchmarks/|tests/|-m pytest))|HOST:PORT"
)


def parametrize_pages(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def read_file_snippet(page_name, file_name):
    """Return the code block of docs/`page_name` whose first line is the comment `# file_name`."""
    blocks = CODE_BLOCK.findall((ROOT / "docs" / page_name).read_text("utf-8"))
    (code,) = [code for _, code in blocks if code.startswith(f"# {file_name}\n")]
    return code


def read_prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def list_anchors(page):
    """Return the anchor that GitHub generates for each heading of `page`."""
    headings = re.findall(r"^#+ (.+)$", read_prose(page), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def run_command(cli, command):
    program, *arguments = shlex.split(command.replace("python -m train.run", "mincog train"), comments=True)
    assert program == "mincog"
    if arguments[0] == "train":
        arguments += ["--generations", 2]
    output = cli(*arguments)
    assert output or "--window" in arguments


@parametrize_pages([page for page in MANUAL_PAGES if CODE_BLOCK.search(page.read_text("utf-8"))])
def test_snippets_run(page, cli, tmp_cwd, few_body_trials):
    namespace = {}  # shared, so that a snippet can use the variables of earlier snippets on its page
    for language, code in CODE_BLOCK.findall(page.read_text("utf-8")):
        if file_name_match := FILE_NAME_COMMENT.match(code):
            (tmp_cwd / file_name_match[1]).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            for command in code.splitlines():
                if not SKIPPED_COMMAND.search(command):
                    run_command(cli, command)


def test_relative_links_resolve():
    for page in ALL_PAGES:
        for path, anchor in RELATIVE_LINK.findall(read_prose(page)):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to the missing file {path}"
            if anchor:
                assert anchor in list_anchors(target), f"{page.name} links to the missing heading {path}#{anchor}"


def test_named_repository_paths_exist():
    prose = "\n".join(map(read_prose, HAND_WRITTEN_PAGES))
    paths = set(REPOSITORY_PATH.findall(prose))
    assert paths
    assert {path for path in paths if not (ROOT / path).exists()} == set()


@parametrize_pages(HAND_WRITTEN_PAGES)
def test_lines_are_within_length_limit(page):
    long_lines = [line for line in page.read_text("utf-8").splitlines() if len(line) > MAX_LINE_LENGTH]
    breakable_lines = [line for line in long_lines if not re.fullmatch(r"\s*\S*https://\S+", line)]
    assert breakable_lines == []


def test_notebook_shows_an_animation_and_a_figure(tmp_cwd):
    notebook = NotebookClient(nbformat.read(ROOT / "docs/first-lesson.ipynb", 4)).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    mime_types = {mime_type for output in outputs for mime_type in output.get("data", {})}
    assert {"image/gif", "image/png"} <= mime_types


def test_reference_matches_docstrings():
    writer = runpy.run_path(ROOT / "docs/write_reference.py")
    assert writer["page"]() == writer["PAGE"].read_text("utf-8"), "run docs/write_reference.py"


@pytest.mark.pybullet
def test_champion_walks_as_far_in_plain_pybullet_script(tmp_cwd):
    agent = mincog.load("Locomotion-v0")
    mincog.save_urdf(agent, "body.urdf")
    script = read_file_snippet("bodies.md", "plain.py")
    code = f"{script}\nimport mincog\nprint(distance(mincog.load('Locomotion-v0'), 'body.urdf'))"
    # The script uses PyBullet's client 0, so it needs a new process.
    output = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    script_distance = float(output.split()[-1])
    env_distance = -mincog.score(agent, physics="batched").error[0]
    assert script_distance > 0.8 * env_distance > 10


def test_evolved_worm_reaches_its_food(cli, tmp_cwd):
    (tmp_cwd / "worm.py").write_text(read_file_snippet("own-task.md", "worm.py"), "utf-8")
    cli("train", "--env", "worm:Worm-v0", "--out", "run")
    result = mincog.score("run")
    assert (result.outcomes["error"] < 0.2).mean() > 0.9
    max_step_count = 300 * 100  # steps per episode times test trials
    assert result.steps < 0.8 * max_step_count  # episodes terminate at the food
