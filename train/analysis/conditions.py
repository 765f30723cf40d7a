"""Grouping of finished runs into the conditions of a comparison."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...envs.checks import InputError, check_path
from ..storage.checkpoint import FINGERPRINT_TOLERANCE
from ..storage.run_directory import Run
from ..storage.study_directory import Study

RunSource = Study | Run | str | Path
"""A study or a run, or the directory of either."""
type Sources = RunSource | Sequence[RunSource] | Mapping[str, RunSource]

PER_RUN_SETTINGS = ("seed", "runs", "threads", "expected_generations")  # these may differ within a condition


@dataclass
class Condition:
    """Finished runs with equal settings and provenance, and with distinct seeds."""

    label: str
    source_key: str | None  # its key, if the sources are a dict
    source_run: Run  # the run, of one or more seeds, that its first seed belongs to
    settings: dict[str, Any]
    provenance: dict[str, Any]  # what else determines the results, by display name
    runs_by_seed: dict[int, Run]
    pooled_labels: list[str] = field(default_factory=list)  # of the other sources whose runs it includes

    @property
    def runs(self) -> list[Run]:
        return list(self.runs_by_seed.values())


class PoolingConflict(NamedTuple):
    """The reason why two conditions with equal settings are not pooled."""

    label: str
    earlier_label: str
    provenance_differences: list[str]
    shared_seeds: set[int]


@dataclass
class Grouping:
    """The conditions, with a record of the runs that were not pooled or were omitted."""

    conditions: list[Condition] = field(default_factory=list)
    conflicts: list[PoolingConflict] = field(default_factory=list)
    repeated_labels: list[str] = field(default_factory=list)  # of sources with runs that an earlier source has
    run_count: int = 0  # including unfinished runs

    @property
    def finished_run_count(self) -> int:
        return sum(len(condition.runs_by_seed) for condition in self.conditions)


class _LabelledRun(NamedTuple):
    source_key: str | None
    label: str
    run: Run


def group_runs(sources: Sources) -> Grouping:
    """Group the finished runs of `sources` into conditions with unique labels."""
    grouping = Grouping()
    source_keys_by_directory: dict[Path, str | None] = {}
    for source in _expand_sources(sources):
        members = source.run.members
        new_members = _register_new_runs(members, source.source_key, source_keys_by_directory)
        if len(new_members) < len(members):
            grouping.repeated_labels.append(source.label)
        finished_members = [member for member in new_members if member.is_finished]
        for condition in _split_by_edits(source, finished_members):
            _add_condition(grouping, condition)
    grouping.run_count = len(source_keys_by_directory)

    if not grouping.conditions:
        raise InputError("sources has no finished run to compare; continue with --resume")
    labels = [condition.label for condition in grouping.conditions]
    for index, label in enumerate(labels):
        if label in labels[:index]:
            raise InputError(f"two conditions have the label {label!r}; pass sources as a dict with unique labels")
    return grouping


def _expand_sources(sources: Sources) -> Iterator[_LabelledRun]:
    """Yield the run of each source, or the run of each of its conditions if the source is a study."""
    keyed_sources: list[tuple[str | None, Any]]
    if isinstance(sources, Mapping):
        keyed_sources = [(str(key), source) for key, source in sources.items()]
    elif isinstance(sources, Iterable) and not isinstance(sources, str):
        keyed_sources = [(None, source) for source in sources]
    else:
        keyed_sources = [(None, sources)]
    for source_key, source in keyed_sources:
        study = Study(check_path("each source of compare", source))
        label = str(study.folder) if source_key is None else source_key
        if study.file.exists():
            prefix = f"{label}: " if len(keyed_sources) > 1 else ""
            for condition_label, run in study.conditions.items():
                yield _LabelledRun(source_key, prefix + condition_label, run)
        else:
            yield _LabelledRun(source_key, label, Run(study.folder))


def _register_new_runs(
    runs: list[Run], source_key: str | None, source_keys_by_directory: dict[Path, str | None]
) -> list[Run]:
    """Return the `runs` that are not yet in `source_keys_by_directory`, and add them to it."""
    new_runs = []
    for run in runs:
        directory = run.folder.resolve()
        if directory not in source_keys_by_directory:
            source_keys_by_directory[directory] = source_key
            new_runs.append(run)
        elif (earlier_key := source_keys_by_directory[directory]) != source_key:
            raise InputError(f"{run.folder} is listed under two labels, {earlier_key!r} and {source_key!r}")
    return new_runs


def _split_by_edits(source: _LabelledRun, members: list[Run]) -> list[Condition]:
    """Return `members` as one condition, or as several if only some were resumed with other limits or edited code."""
    conditions: list[Condition] = []
    for member in members:
        seed = member.settings.seed
        settings = asdict(member.settings) | dict.fromkeys(PER_RUN_SETTINGS)
        edit_count = len(member.summary.get("changes", ()))
        for condition in conditions:
            if condition.settings == settings and condition.provenance["edits"] == edit_count:
                condition.runs_by_seed[seed] = member
                break
        else:
            new_condition = Condition(
                label=source.label,
                source_key=source.source_key,
                source_run=source.run,
                settings=settings,
                provenance=_read_provenance(member) | {"edits": edit_count},
                runs_by_seed={seed: member},
            )
            conditions.append(new_condition)
    if len(conditions) > 1:
        for condition in conditions:
            condition.label += f" (seed {', '.join(map(str, condition.runs_by_seed))})"
    return conditions


def _read_provenance(run: Run) -> dict[str, Any]:
    config = run.load_config()
    checkpoint = run.load_checkpoint()
    provenance: dict[str, Any] = {f"{name} code": digest for name, digest in checkpoint.code_digests.items()}
    provenance["task"] = checkpoint.fingerprints.get("task")
    if config.settings.own_init:  # the seed determines the initial weights and buffers
        return provenance
    initial_genome = None if config.initial_genome is None else config.initial_genome.tolist()
    provenance["controller"] = checkpoint.fingerprints.get("controller")
    provenance["init"] = (initial_genome, config.controller_constants)
    return provenance


def _add_condition(grouping: Grouping, new_condition: Condition) -> None:
    """Pool `new_condition` with an equivalent condition of `grouping`, or append it and record its first conflict."""
    conflicts = []
    for condition in grouping.conditions:
        if condition.source_key != new_condition.source_key or condition.settings != new_condition.settings:
            continue
        differences = _list_differences(condition.provenance, new_condition.provenance)
        shared_seeds = condition.runs_by_seed.keys() & new_condition.runs_by_seed.keys()
        if not differences and not shared_seeds:
            condition.runs_by_seed |= new_condition.runs_by_seed
            condition.pooled_labels.append(new_condition.label)
            return
        conflicts.append(PoolingConflict(new_condition.label, condition.label, differences, shared_seeds))
    grouping.conditions.append(new_condition)
    grouping.conflicts += conflicts[:1]


def _list_differences(first: dict[str, Any], second: dict[str, Any]) -> list[str]:
    return [name for name in first | second if not _is_equivalent(first.get(name), second.get(name))]


def _is_equivalent(first: Any, second: Any) -> bool:
    """Compare two provenance values. A list holds a controller's outputs, whose rounding depends on the processor."""
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        return np.allclose(first, second, rtol=FINGERPRINT_TOLERANCE, atol=FINGERPRINT_TOLERANCE)
    return bool(first == second)
