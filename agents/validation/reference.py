"""A user's controller run as it is written, one episode at a time: what every faster way to run it must reproduce.

Implementations are compared on single transitions, each from the reference's own state. Rounding differences therefore
do not accumulate, and the weights can span their whole range.
"""

import copy
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...envs.checks import InputError
from ..attributes import copy_module
from ..controller import Controller, Policy, to_numpy
from ..module_controller import ModuleController
from ..randomness import draws_random_numbers, seed_generators

LONG_EPISODE_WEIGHT = 0.5  # the largest weight; with larger ones, many networks saturate or diverge within a few steps
SHORT_EPISODE_SCALES = (1.0, 1.0, 0.5, 0.25, 0.05)  # fractions of the genes' range
SHORT_EPISODE_STEPS = 6
SAMPLED_STEPS = 32  # of the long episode, where a check does not use all of them
MAX_RECORDED_VALUES = 20_000_000  # in one episode; it ends a state that grows without limit
DIVERGED_MAGNITUDE = 1e12  # beyond it, results depend on the order in which sums overflow
TOLERANCE = 1e-3  # relative and absolute
JITTER = 1e-5  # relative; about 100 units in the last place of a float32
JITTER_SAMPLES = 8
JITTER_MARGIN = 4  # times the largest change that jitter causes
MAX_EXAMINED_MISMATCHES = 16  # in one episode


class Transition(NamedTuple):
    """One step of one episode."""

    step_index: int
    observation: Tensor  # (1, 1, sensors)
    memory: Any
    next_memory: Any
    result: np.ndarray  # the outputs and the next memory, flattened


class Episode(NamedTuple):
    genes: Tensor  # (1, genes)
    transitions: Sequence[Transition]


# These two recurse by themselves: torch's pytree would take longer than a step of the module.


def flatten_tensors(tree: Any) -> np.ndarray:
    """Return the elements of all tensors in `tree` as one float64 vector, in the order of pytree's leaves."""
    return np.concatenate([np.empty(0), *_iterate_arrays(tree)], axis=None)


def _iterate_arrays(tree: Any) -> Iterator[np.ndarray]:
    if isinstance(tree, Tensor):
        yield to_numpy(torch.view_as_real(tree) if tree.is_complex() else tree)
    elif isinstance(tree, tuple | list | deque | dict):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _iterate_arrays(branch)


def copy_memory(memory: Any) -> Any:
    if isinstance(memory, Tensor):
        return memory.clone()
    if type(memory) in (tuple, list):
        return type(memory)(map(copy_memory, memory))
    if type(memory) is dict:
        return {key: copy_memory(value) for key, value in memory.items()}
    return copy.deepcopy(memory)


def are_close(actual: np.ndarray, expected: np.ndarray) -> bool:
    if actual.shape != expected.shape:
        return False
    with np.errstate(invalid="ignore"):
        if (abs(actual - expected) <= TOLERANCE).all():  # the usual case, which np.allclose takes far longer to find
            return True
    return np.allclose(actual, expected, TOLERANCE, TOLERANCE, equal_nan=True)


def create_policy(controller: Controller, genes: Tensor) -> Policy:
    """Return the policy of one individual in one trial, whose memory is laid out as on the fused path."""
    initial_state = torch.from_numpy(controller.sample_initial_state(np.zeros(1)))
    return controller.build_policy(controller.decode_genes(genes), initial_state, traced=True)


class Reference:
    """Episodes of `controller` on `observations` from its env, of shape (steps, trials, sensors).

    One episode is as long as `observations`. The others are short: they have genes over the whole range, at its ends
    and at exactly 0, and observations from any time, some of them exactly 0. Use it inside `use_seed`.
    """

    def __init__(self, controller: Controller, observations: np.ndarray) -> None:
        self.controller = controller
        self.generator = np.random.default_rng(0)
        unmodified = copy_module(controller)
        if isinstance(unmodified, ModuleController):
            unmodified.scratch = {}  # as written, a module keeps its attributes from step to step
        self.episodes: list[Episode] = []
        self.is_stochastic = False
        errors = []
        for genes, inputs in self._generate_cases(observations):
            try:
                self._add_episode(unmodified, genes, inputs)
            except Exception as error:  # it may reject some weights, such as a negative deviation
                errors.append(error)
        if not self.episodes:
            cause = f"{type(errors[0]).__name__}: {errors[0]}"
            raise InputError(f"{controller.name} fails on a batch of one row: {cause}") from errors[0]

    def _add_episode(self, controller: Controller, genes: Tensor, observations: np.ndarray) -> None:
        def record() -> None:
            self.episodes.append(self._record_episode(controller, genes, observations))

        if self.is_stochastic:
            record()
        elif draws_random_numbers(record):
            self.is_stochastic = True
            del self.episodes[-1]
            record()

    def _record_episode(self, controller: Controller, genes: Tensor, observations: np.ndarray) -> Episode:
        """Run until the observations end or the state diverges."""
        policy = create_policy(controller, genes)
        memory = policy.memory
        transitions = []
        value_count = 0
        for index, observation in enumerate(torch.from_numpy(observations)[:, None, None]):
            outputs, next_memory = self.run_step(policy, observation, memory)
            result = flatten_tensors((outputs, next_memory))
            next_memory = copy_memory(next_memory)  # it may be an attribute that the next step overwrites
            transitions.append(Transition(index, observation, memory, next_memory, result))
            memory = next_memory
            value_count += result.size
            magnitudes = abs(result[outputs.numel() :])
            has_diverged = not magnitudes[magnitudes != np.inf].max(initial=0) < DIVERGED_MAGNITUDE
            if has_diverged or value_count > MAX_RECORDED_VALUES:
                break
        return Episode(genes, transitions)

    def run_step(self, policy: Policy, observation: Tensor, memory: Any) -> tuple[Tensor, Any]:
        """Run `policy` on copies of its inputs. A stochastic module draws the same numbers in every step."""
        if self.is_stochastic:
            seed_generators(0)
        return policy.step(observation.clone(), copy_memory(memory), None)

    def replay(self, policy: Policy, transition: Transition) -> np.ndarray:
        """Return the result that `policy` gives for the inputs of `transition`."""
        return flatten_tensors(self.run_step(policy, transition.observation, transition.memory))

    def sample_genes(self, scale: float = 1.0) -> Tensor:
        return torch.from_numpy(self.generator.uniform(-scale, scale, (1, self.controller.genome_size))).float()

    def _generate_cases(self, observations: np.ndarray) -> Iterator[tuple[Tensor, np.ndarray]]:
        """Yield the genes and the observations of each episode."""
        yield self.sample_genes(min(1.0, LONG_EPISODE_WEIGHT / self.controller.parameter_scale)), observations[:, 0]
        genomes = [self.sample_genes(scale) for scale in SHORT_EPISODE_SCALES]
        genomes += [self.sample_genes().sign(), self.sample_genes().abs()]
        genomes += [self.sample_genes() * (self.sample_genes() > 0), self.sample_genes(0.0)]
        pool = observations.reshape(-1, observations.shape[-1])
        for index, genes in enumerate(genomes):
            inputs = self.generator.choice(pool, SHORT_EPISODE_STEPS)
            inputs[-2] *= self.generator.integers(2, size=pool.shape[1])
            inputs[index % 3] = 0  # in the first step too, which is separate code
            yield genes, inputs

    def sample_episodes(self) -> list[Episode]:
        """Return the episodes, the long one thinned to evenly spaced transitions."""
        return [
            episode._replace(transitions=episode.transitions[:: 1 + len(episode.transitions) // SAMPLED_STEPS])
            for episode in self.episodes
        ]

    def matches(self, episode: Episode, results: Sequence[np.ndarray] | np.ndarray) -> bool:
        """Return whether `results`, one for each transition of `episode`, equal the reference's up to rounding."""
        pairs = zip(episode.transitions, results, strict=True)
        mismatches = [(transition, result) for transition, result in pairs if not are_close(result, transition.result)]
        examined = mismatches[:: 1 + len(mismatches) // MAX_EXAMINED_MISMATCHES]
        return all(self._is_rounding_error(episode.genes, *mismatch) for mismatch in examined)

    def _is_rounding_error(self, genes: Tensor, transition: Transition, actual: np.ndarray) -> bool:
        """Return whether the reference's own result varies as much when its inputs change in their last digits.

        That is so beside a threshold or a singularity.
        """
        expected = transition.result
        if actual.shape != expected.shape:
            return False
        is_explained = np.isclose(actual, expected, TOLERANCE, TOLERANCE, equal_nan=True)
        for _ in range(JITTER_SAMPLES):
            jittered_genes = genes * (1 + self.sample_genes(JITTER))
            if np.isnan(expected).any():  # a gene of exactly 0 may be the singularity
                jittered_genes += self.sample_genes(JITTER)
            factors = 1 + JITTER * self.generator.uniform(-1, 1, transition.observation.shape)
            jittered = transition._replace(observation=(transition.observation * torch.from_numpy(factors)).float())
            result = self.replay(create_policy(self.controller, jittered_genes), jittered)
            with np.errstate(invalid="ignore"):
                is_explained |= abs(actual - expected) <= JITTER_MARGIN * abs(result - expected)
            is_explained |= np.isfinite(result) != np.isfinite(expected)
            if is_explained.all():
                return True
        return False
