"""A study, its worker processes, and its comparison, report and TensorBoard table."""

import json
import shutil
import signal
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import psutil
import pytest
from scipy import stats
from tensorboard.backend.event_processing import data_provider, plugin_event_multiplexer
from tensorboard.context import RequestContext
from tensorboard.plugins import base_plugin
from tensorboard.plugins.hparams import api_pb2, backend_context, get_experiment, list_session_groups

import mincog
from mincog import InputError

from ..run_helpers import LEGGED_WALKER, assert_runs_equal, read_csv_rows, run_python, start_cli_process, wait_until

SETTINGS = {"generations": 4, "validation_trials": 8, "validate_every": 2, "quiet": True}
VARY = {"neurons": [3, 4], "population": [8, 12]}
TRAIN_STUDY = [
    *("train", "--env", LEGGED_WALKER, "--vary", "neurons=3,4", "--vary", "population=8,12", "--runs", 2),
    *("--validation-trials", 8, "--validate-every", 2),
]
WORKER_EXIT_TIMEOUT = 20  # s


@pytest.fixture(scope="module")
def template_study(tmp_path_factory):
    """A study that ran in this process. Its directory's name must be escaped in HTML."""
    study_directory = tmp_path_factory.mktemp("study") / "<sizes>"
    return mincog.study(LEGGED_WALKER, VARY, study_directory, runs=2, threads=1, **SETTINGS)


@pytest.fixture
def study(template_study, tmp_cwd):
    """A copy of `template_study`, in the directory "study"."""
    return mincog.Study(shutil.copytree(template_study, tmp_cwd / "study"))


def assert_seeds_equal(actual_run, expected_run):
    for actual, expected in zip(actual_run.members, expected_run.members, strict=True):
        assert_runs_equal(actual, expected)


def test_conditions_are_labelled_with_every_combination(template_study):
    assert list(template_study.conditions) == [
        "neurons=3, population=8",
        "neurons=3, population=12",
        "neurons=4, population=8",
        "neurons=4, population=12",
    ]


def test_condition_matches_its_standalone_run(template_study, tmp_cwd):
    standalone_run = mincog.evolve(LEGGED_WALKER, runs=2, population=8, controller_args={"neurons": 4}, **SETTINGS)
    assert_seeds_equal(template_study.conditions["neurons=4, population=8"], standalone_run)


def test_resume_accepts_a_study_object(study):
    assert mincog.resume(study, quiet=True, threads=1).folder == study.folder


def test_resume_rejects_a_new_value_of_a_varied_setting(study, cli):
    cli("train", "--resume", "study", "--population", 30, fails="cannot change")


def test_resume_rejects_another_grid(study):
    with pytest.raises(InputError, match="cannot change"):
        mincog.resume(study, vary={"neurons": [3, 5]})


def test_study_is_not_accepted_as_an_agent(template_study, cli):
    cli("eval", template_study.folder, fails="is a study")


def start_study_with_workers(generation_count):
    """Start a study in the directory "parallel". Return its process and its children, once it has a checkpoint."""
    process = start_cli_process(*TRAIN_STUDY, "--generations", generation_count, "--threads", 2, "--out", "parallel")
    wait_until(lambda: any(Path("parallel").glob("*/*/checkpoint.npz")), process)
    children = psutil.Process(process.pid).children()
    assert len(children) >= 2
    return process, children


def assert_processes_exit(processes):
    _, remaining_processes = psutil.wait_procs(processes, WORKER_EXIT_TIMEOUT)
    assert not [process for process in remaining_processes if process.status() != psutil.STATUS_ZOMBIE]


def test_killed_study_leaves_no_worker_and_resumes_exactly(template_study, cli):
    process, children = start_study_with_workers(SETTINGS["generations"])
    with process:
        process.kill()
    assert_processes_exit(children)
    assert len(list(Path("parallel").glob("*/*/summary.json"))) < 8
    assert "of 6 pairs differ" in cli("train", "--resume", "parallel", "--threads", 1)
    for label, run in mincog.Study("parallel").conditions.items():
        assert_seeds_equal(run, template_study.conditions[label])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to another process")
def test_interrupted_study_stops_its_workers_and_prints_the_resume_command(tmp_cwd, request):
    process, children = start_study_with_workers(generation_count=10**6)
    request.addfinalizer(process.kill)
    process.send_signal(signal.SIGINT)
    stdout, stderr = process.communicate(timeout=WORKER_EXIT_TIMEOUT)
    assert process.returncode == 130
    assert "Traceback" not in stderr, stderr
    assert "--resume parallel" in stdout
    assert_processes_exit(children)


STUDY_SCRIPT = """
import os
import mincog
from mincog.envs.tasks.legged_walker import LeggedWalker
from mincog.train.execution.local import LocalExecutor

def start_workers_and_wait(executor, start_workers=LocalExecutor.start_workers):
    start_up = start_workers(executor)
    start_up.result()  # or this process would finish both runs alone
    return start_up

LocalExecutor.start_workers = start_workers_and_wait

class ScriptWalker(LeggedWalker):
    pass

def get_effort(outcomes):
    open(f"pid-{os.getpid()}", "w").close()
    return outcomes["effort"]

mincog.register("ScriptWalker-v0", ScriptWalker)
settings = {"objective": get_effort, "generations": 2, "validation_trials": 8, "quiet": True}
for core_count in (1, 2):
    mincog.study("ScriptWalker-v0", {"population": [8, 12]}, f"cores-{core_count}", threads=core_count, **settings)
"""


def test_workers_use_the_definitions_of_a_script_and_match_one_process(tmp_cwd):
    Path("script.py").write_text(STUDY_SCRIPT)
    run_python("script.py")
    assert len(list(tmp_cwd.glob("pid-*"))) == 2
    expected_runs = mincog.Study("cores-1").conditions
    for label, run in mincog.Study("cores-2").conditions.items():
        np.testing.assert_array_equal(run.history["mean_objective"], expected_runs[label].history["mean_objective"])
        assert run.summary["test_objective"] == expected_runs[label].summary["test_objective"]


def query_hparams(log_directory):
    """Return the experiment and the session groups that TensorBoard's HParams plugin serves for `log_directory`."""
    events = plugin_event_multiplexer.EventMultiplexer().AddRunsFromDirectory(str(log_directory)).Reload()
    provider = data_provider.MultiplexerDataProvider(events, str(log_directory))
    context = backend_context.Context(base_plugin.TBContext(data_provider=provider))
    experiment = get_experiment.Handler(RequestContext(), context, "", api_pb2.GetExperimentRequest()).run()
    request = api_pb2.ListSessionGroupsRequest(allowed_statuses=api_pb2.Status.values(), slice_size=99)
    return experiment, list_session_groups.Handler(RequestContext(), context, "", request).run().session_groups


def test_tensorboard_lists_each_run_with_its_varied_values(template_study):
    _, groups = query_hparams(template_study.folder)
    test_errors = {}
    for group in groups:
        key = tuple(group.hparams[name].number_value for name in ("controller_args.neurons", "population", "seed"))
        metrics = {metric.name.tag: metric.value for metric in group.metric_values}
        test_errors[key] = metrics["champion/test_error"]
    assert len(test_errors) == 8
    seed_run = template_study.conditions["neurons=4, population=12"].members[1]
    assert test_errors[4, 12, 1] == pytest.approx(seed_run.summary["test_error"])


def test_tensorboard_has_typed_columns_for_two_studies(study, tmp_cwd):
    vary = {"algorithm": ["snes", "cem"], "restarts": [False, True]}
    mincog.study(LEGGED_WALKER, vary, "second", threads=1, **SETTINGS)
    experiment, groups = query_hparams(tmp_cwd)
    column_types = {column.name: column.type for column in experiment.hparam_infos if column.differs}
    assert column_types == {
        "algorithm": api_pb2.DATA_TYPE_STRING,
        "restarts": api_pb2.DATA_TYPE_BOOL,
        **dict.fromkeys(("controller_args.neurons", "population", "seed"), api_pb2.DATA_TYPE_FLOAT64),
    }
    assert len(groups) == 12


def test_tensorboard_does_not_average_runs_with_equal_settings(study, tmp_cwd):
    shutil.copytree(study, "copy")
    _, groups = query_hparams(tmp_cwd)
    assert [len(group.sessions) for group in groups] == [1] * 16


def test_report_names_the_best_condition_and_escapes_html(template_study, cli):
    cli("report", template_study.folder, "--out", "report.html")
    page = Path("report.html").read_text("utf-8")
    medians = {label: run.summary["test_error"] for label, run in template_study.conditions.items()}
    assert f"The best condition: {min(medians, key=medians.get)}" in page
    assert "corrected_p" in page
    assert "<sizes>" not in page


def test_compare_suggests_the_closest_score_name(template_study, cli):
    cli("compare", template_study.folder, "--score", "steps", fails="env_steps")


class TestComparison:
    """Compares copies of one run, edited to form three conditions of seven seeds with known test errors."""

    TEST_ERRORS = {
        "a": [1, 2, 3, 4, 5, 6, 9],
        "b": [7, 8, 10, 11, 12, 13, None],
        "c": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5],
    }

    @pytest.fixture(scope="class")
    @staticmethod
    def source_run(template_study):
        return template_study.conditions["neurons=3, population=8"].members[0]

    @pytest.fixture(scope="class")
    @staticmethod
    def output_directory(tmp_path_factory):
        return tmp_path_factory.mktemp("comparison")

    @pytest.fixture(scope="class")
    @classmethod
    def tables(cls, source_run, output_directory, tmp_path_factory):
        config = source_run.load_config()
        summary = json.loads(source_run.summary_file.read_text())
        run_directories = []
        with chdir(tmp_path_factory.mktemp("copies")):
            for population, (name, errors) in enumerate(cls.TEST_ERRORS.items(), start=8):
                for seed, error in enumerate(errors):
                    run_directories.append(shutil.copytree(source_run, f"{name}{seed}"))
                    run = mincog.Run(run_directories[-1])
                    settings = config.settings.apply_overrides({"seed": seed, "population": population})
                    run.save_config(config._replace(settings=settings))
                    run.summary_file.write_text(json.dumps(summary | {"test_error": error}))
            return mincog.compare(run_directories, output_directory).tables

    def test_scores_have_the_statistics_of_each_condition(self, tables):
        scores = tables["scores"]
        assert list(scores["runs"]) == [7, 7, 7]
        assert list(scores["median"]) == [4, 11, 4.5]
        assert list(scores["worst"]) == [9, np.inf, 7.5]
        assert (scores["interval_low"][0], scores["interval_high"][0]) == (1, 9)

    def test_pairs_have_exact_rank_statistics(self, tables):
        pairs = tables["pairs"]
        row = list(zip(pairs["better"], pairs["worse"], strict=True)).index(("a0", "b0"))
        assert (pairs["wins"][row], pairs["shift"][row]) == (47 / 49, -7)
        assert pairs["p"][row] == pytest.approx(2 * 4 / 3432)  # of the 3,432 orders, 4 are as extreme in each direction

    def test_p_values_are_corrected_for_false_discovery(self, tables):
        pairs = tables["pairs"]
        np.testing.assert_allclose(pairs["corrected_p"], stats.false_discovery_control(pairs["p"]))

    @pytest.mark.usefixtures("tables")
    def test_curves_end_at_the_last_champion(self, source_run, output_directory):
        last_row = read_csv_rows(output_directory / "curves.csv")[-1]
        assert float(last_row["median"]) == pytest.approx(source_run.load_checkpoint().champion.score)
        assert float(last_row["env_steps"]) == source_run.summary["env_steps"]
