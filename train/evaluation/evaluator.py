"""The evaluator, which turns genomes into errors."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from joblib import cpu_count
from torch import nn

from ...agents.agent import Agent
from ...agents.controller import Controller, check_genomes
from ...agents.intervention_schedule import START, InterventionSchedule, Treatment
from ...agents.module_controller import ModuleController
from ...agents.multi_agent import get_first_member, get_members
from ...agents.registry import ControllerSpec, make_controller
from ...envs.checks import InputError, check_number
from ...envs.core.registry import embed_argument_files
from ...envs.core.trials import Trials
from ...envs.task import Columns, Task
from ..execution.executor import Executor
from .config import EvaluatorConfig, create_adapter
from .distributed import DistributedBackend
from .eager import EagerBackend
from .env_arg_genes import EnvArgGenes, EvolvedRanges
from .episode_batch import EpisodeBatch
from .objective import Objective, ObjectiveSpec
from .path_selection import create_backend
from .playback import add_playback_signals
from .result_builder import build_result, check_recording_size, get_set_name
from .results import Recording, Result
from .rollouts import Backend, Deferred, Rollouts

MAX_EPISODES = 10_000_000  # in one call
MAX_THREADS = 1024


class EvaluationRequest(NamedTuple):
    """The arguments of one call of an evaluator."""

    genomes: Any
    trials: Trials
    seed: int = 0
    interventions: Sequence[Treatment] | InterventionSchedule | None = None
    record: bool = False
    stride: int = 1


class Evaluator:
    """Runs populations of one controller in one env: `Evaluator(env_id)(genomes)`.

    Args:
        env_id: A task's id, any Gymnasium id, or "module:Id-v0".
        controller: A built-in's name, "module:Class", a torch module or its class. By default, the task's own.
        controller_args: The controller's arguments.
        threads: The number of cores to use. By default, all. The results do not depend on it.
        path: "fused", "general", or "auto" for the fused path wherever it is possible.
        objective: What `Result.objective` holds: weights by outcome, or a function of the outcomes.
        evolve: A (low, high) for each env argument that is a gene. Those genes follow the controller's, in the order
            of their names.
        **env_args: The env's arguments.

    Attributes:
        genome_size: The number of genes in a genome.
        path: The path that it takes: "fused" or "general".

    Raises:
        InputError: If an argument is invalid, or `path` is "fused" and the env or the controller cannot be compiled.
    """

    def __init__(
        self,
        env_id: str,
        controller: ControllerSpec = None,
        controller_args: dict[str, Any] | None = None,
        threads: int | None = None,
        path: str = "auto",
        objective: ObjectiveSpec = None,
        evolve: EvolvedRanges | None = None,
        **env_args: Any,
    ) -> None:
        config = EvaluatorConfig(
            env_id=env_id,
            env_args=env_args,
            controller=controller,
            controller_args=controller_args,
            threads=threads,
            path=path,
            objective=objective,
            evolve=evolve,
        )
        self._initialize(config, executor=None)

    @classmethod
    def from_config(cls, config: EvaluatorConfig, executor: Executor | None = None) -> Self:
        """Create the evaluator that `config` describes. With an `executor`, its processes run the episodes."""
        evaluator = cls.__new__(cls)
        evaluator._initialize(config, executor)
        return evaluator

    @classmethod
    def with_env_args(cls, env_id: str, env_args: dict[str, Any], **options: Any) -> Self:
        """Create an evaluator from env arguments in a dict, none of which can then be mistaken for an option.

        Args:
            env_id: As for the constructor.
            env_args: The env's arguments, such as those from a file.
            **options: The constructor's other parameters.

        Raises:
            InputError: If `env_args` has the name of one of those parameters.
        """
        return cls.from_config(EvaluatorConfig(env_id=env_id, env_args=env_args, **options))

    @classmethod
    def of(
        cls,
        agent: Agent,
        threads: int | None = None,
        path: str = "auto",
        objective: ObjectiveSpec = None,
        **env_args: Any,
    ) -> Self:
        """Create an evaluator with the env and the controller of an agent.

        Args:
            agent: An agent, such as `mincog.load` returns.
            threads: As for the constructor.
            path: As for the constructor.
            objective: As for the constructor.
            **env_args: Arguments that override `agent.env_args`.

        Raises:
            InputError: If `agent` is not an `Agent`.
        """
        if not isinstance(agent, Agent):
            raise InputError(f"agent must be an agent, not {agent!r}; mincog.load opens a run, a file or a task's id")
        config = EvaluatorConfig(
            env_id=agent.env_id,
            env_args=agent.env_args | env_args,
            controller=agent.controller,
            threads=threads,
            path=path,
            objective=objective,
        )
        return cls.from_config(config)

    def _initialize(self, config: EvaluatorConfig, executor: Executor | None) -> None:
        self.env_id = config.env_id
        self.env_args = embed_argument_files(config.env_id, config.env_args)
        self.env_arg_genes = EnvArgGenes.from_ranges(self.env_id, self.env_args, config.evolve)
        self.threads: int = cpu_count()
        if config.threads is not None:
            self.threads = check_number("threads", config.threads, 1, MAX_THREADS, int)
        self.adapter = create_adapter(self.env_id, self.env_args, self.env_arg_genes)
        self.objective = Objective(config.objective, self.adapter.outcome_shapes)
        self.controller = _create_controller(config, self.env_args)
        self.genome_size = self.controller.genome_size + len(self.env_arg_genes)
        self._backend: Backend = create_backend(
            self.adapter, self.controller, config.path, self.threads, config.warns_of_fallback
        )
        self.path = "general" if isinstance(self._backend, EagerBackend) else "fused"
        if executor:
            worker_config = EvaluatorConfig(
                env_id=self.env_id,
                env_args=self.env_args,
                controller=self.controller,
                threads=1,
                path=self.path,
                evolve=self.env_arg_genes.get_bounds(),
            )
            self._backend = DistributedBackend(executor, self._backend, partial(_create_worker_backend, worker_config))

    @property
    def task(self) -> Task[Any] | None:
        """The task, or None in a third-party env."""
        return self.adapter.task

    def agent(self, genome: Any) -> Agent:
        """Create the agent that has a genome.

        Args:
            genome: `genome_size` genes.

        Returns:
            An agent whose `env_args` include the values of those that evolve.
        """
        genomes = self._check_genomes(genome)
        env_args = self.env_args | self.env_arg_genes.decode_arguments(genomes[0])
        return Agent(self.env_id, genomes[:, : self.controller.genome_size], self.controller, **env_args)

    def __call__(
        self,
        genomes: Any,
        trials: Trials = "validation",
        seed: int = 0,
        interventions: Sequence[Treatment] | InterventionSchedule | None = None,
        record: bool = False,
        stride: int = 1,
    ) -> Result:
        """Run every genome in the same trials.

        Args:
            genomes: An array or a tensor of shape (individuals, genome_size), or one genome. Genes beyond [-1, 1] are
                clipped.
            trials: A set's name, a number of random trials, a list of `reset` options, or an array for each option.
            seed: Determines the options that `trials` leaves open.
            interventions: A list of interventions for each genome. A bare name in it is silenced.
            record: Whether to record the episodes' steps.
            stride: With `record`, every `stride`-th step is recorded, and the last one.

        Returns:
            The individuals' scores and outcomes.

        Raises:
            InputError: If an argument is invalid, or there are over 10 million episodes or steps to record.
        """
        request = EvaluationRequest(genomes, trials, seed, interventions, record, stride)
        collect_results = self.submit_requests([request])
        return collect_results()[0]

    @property
    def is_asynchronous(self) -> bool:
        """Whether submitted episodes run while the caller does other work."""
        return self._backend.is_asynchronous

    def submit_requests(self, requests: Sequence[EvaluationRequest]) -> Deferred[list[Result]]:
        """Start `requests` as one batch. Each result is what a call with that request alone would return."""
        batches = [self._create_batch(request) for request in requests]
        collect_rollouts = self.submit_batch(EpisodeBatch.concatenate(batches))

        def collect_results() -> list[Result]:
            rollouts = collect_rollouts()
            results = []
            start = 0
            for request, batch in zip(requests, batches, strict=True):
                selection = rollouts.select_episodes(slice(start, start + len(batch)))
                set_name = get_set_name(request.trials)
                result = build_result(self.adapter, self.objective, selection, batch.trials, set_name, batch.stride)
                results.append(result)
                start += len(batch)
            return results

        return collect_results

    def submit_batch(self, batch: EpisodeBatch) -> Deferred[Rollouts]:
        """Start the episodes of `batch`. An episode whose genome is not finite is marked as failed."""
        if batch.genome_indices.shape[1] > 1:
            batch = batch.merge_lineups(self._map_genes_to_agents(batch.genome_indices.shape[1]))
        is_invalid = ~np.isfinite(batch.genomes).all(axis=1)
        genomes = np.where(is_invalid[:, None], 0, batch.genomes) if is_invalid.any() else batch.genomes
        controller_genes, evolved_args = self.env_arg_genes.split_genomes(genomes)
        batch = replace(batch, genomes=self.controller.clip_genes(controller_genes), evolved_args=evolved_args)
        collect_rollouts = self._backend.submit_batch(batch)

        def mark_failures() -> Rollouts:
            rollouts = collect_rollouts()
            return rollouts._replace(has_failed=rollouts.has_failed | is_invalid[batch.genome_indices[:, 0]])

        return mark_failures

    def resolve_trials(self, trials: Trials, seed: int = 0) -> Columns:
        """Return every option of `trials`, as a call without interventions would run them."""
        return self.adapter.resolve_trials(trials, seed, self.controller.symmetric)

    def close(self) -> None:
        """Close any envs that are kept between calls. Garbage collection of the evaluator does that too."""
        self.adapter.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_genomes(self, genomes: Any) -> np.ndarray:
        array = check_genomes(genomes, self.genome_size)
        self.controller.check_gene_ranges(genomes)
        return array

    def _map_genes_to_agents(self, agent_count: int) -> np.ndarray:
        """Return, for each gene, the index of the team member that it belongs to. That of an env argument is 0."""
        member_count = len(get_members(self.controller))
        if agent_count != member_count:
            raise InputError(
                f"a genome for each of {agent_count} agents needs a team of {agent_count}, but {self.controller.name} "
                f"has the genes of {member_count}"
            )
        agent_indices = np.repeat(np.arange(member_count), self.controller.genome_size // member_count)
        return np.pad(agent_indices, (0, len(self.env_arg_genes)))

    def _create_batch(self, request: EvaluationRequest) -> EpisodeBatch:
        """Validate `request`, and return its episodes."""
        genomes = self._check_genomes(request.genomes)
        schedule = self._create_schedule(request.interventions, len(genomes))
        is_symmetric = self.controller.symmetric and (not schedule or schedule.is_symmetric)
        trials = self.adapter.resolve_trials(request.trials, request.seed, is_symmetric)
        episode_count = len(genomes) * len(trials["seed"])
        if episode_count > MAX_EPISODES:
            raise InputError(f"one call runs at most {MAX_EPISODES:,} episodes, not {episode_count:,}")
        stride = check_recording_size(self.adapter, episode_count, request.stride) if request.record else 0
        if schedule and schedule.playback_columns:
            check_recording_size(self.adapter, len(genomes), stride=1)
            record_donor = partial(self._record_trial, seed=request.seed)
            schedule = add_playback_signals(schedule, self.controller, genomes, self.adapter.max_steps, record_donor)
        return EpisodeBatch.from_product(genomes, trials, schedule=schedule, stride=stride)

    def _create_schedule(
        self, interventions: Sequence[Treatment] | InterventionSchedule | None, genome_count: int
    ) -> InterventionSchedule | None:
        """Return the schedule of `interventions`, or None if there are none."""
        if interventions is None:
            return None
        if len(interventions) != genome_count:
            raise InputError(f"{genome_count} genomes need as many lists of interventions, not {len(interventions)}")
        if isinstance(interventions, InterventionSchedule):
            schedule = interventions
        else:
            schedule = InterventionSchedule.from_treatments(self.controller, interventions)
        latest_start = schedule.timing[..., START].max(initial=0)
        if latest_start >= self.adapter.max_steps:
            raise InputError(
                f"an episode has at most {self.adapter.max_steps:,} steps, so an intervention from step "
                f"{latest_start:,.0f} starts too late to act"
            )
        return schedule if schedule.slots else None

    def _record_trial(self, genome: np.ndarray, options: dict[str, Any], seed: int) -> Recording:
        return self(genome, [options], seed, record=True).get_recording()


def _create_controller(config: EvaluatorConfig, env_args: dict[str, Any]) -> Controller:
    controller = make_controller(config.controller, config.controller_args, config.env_id, env_args)
    controller.cpu()
    controller.requires_grad_(False)
    if not isinstance(get_first_member(controller), ModuleController):  # a user's module runs in its own dtype
        controller.float()
    if not isinstance(config.controller, nn.Module):  # only a given module's weights widen the range of the genes
        controller.zero_weights()
    return controller


def _create_worker_backend(config: EvaluatorConfig) -> Backend:
    return Evaluator.from_config(config)._backend
