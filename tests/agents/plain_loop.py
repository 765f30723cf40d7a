"""Compares an evaluator with a module that is called directly, one step at a time."""

import inspect

import numpy as np
import torch

from mincog import Evaluator
from mincog.agents.randomness import use_seed

WALKER = "VisualWalker-v0"
SHORT_EPISODE = {"fall_speed": 100, "max_offset": 30}  # 45 steps


def build_module(module_class, evaluator, genome):
    """Return a new instance, whose trainable parameters are `genome` times the default weight limit."""
    ports = evaluator.controller.ports
    with use_seed(0):
        module = module_class(len(ports.sensors), len(ports.motors)).eval()
    parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
    chunks = (4 * torch.tensor(genome, dtype=torch.float32)).split([parameter.numel() for parameter in parameters])
    with torch.no_grad():
        for parameter, chunk in zip(parameters, chunks, strict=True):
            parameter.copy_(chunk.view_as(parameter))
    return module


@torch.no_grad()
def compute_actions(module, observations):
    is_recurrent = "state" in inspect.signature(module.forward).parameters
    state = None
    actions = []
    for x in torch.tensor(observations).to(next(module.parameters()).dtype).split(1):
        action, state = module(x, state) if is_recurrent else (module(x), None)
        actions.append(action[0].float().clamp(-1, 1).numpy())
    return np.array(actions)


def compute_action_errors(module_class, evaluator, genomes, trial_count=2):
    """Return |evaluator's action - module's action| on the recorded observations: (episodes, steps, motors)."""
    recording = evaluator(genomes, trial_count, record=True).recording
    assert np.nanstd(recording.action[:, :, 1:]) > 1e-3
    errors = []
    for individual, trial in np.ndindex(len(genomes), trial_count):
        episode = recording.episode(individual, trial)
        expected = compute_actions(build_module(module_class, evaluator, genomes[individual]), episode.observation[:-1])
        are_both_nan = np.isnan(expected) & np.isnan(episode.action[1:])
        errors.append(np.where(are_both_nan, 0, abs(episode.action[1:] - expected)))
    return np.array(errors)


def assert_matches_module(module_class, path, scale=0.1, **env_args):
    """Return the evaluator."""
    evaluator = Evaluator(WALKER, module_class, path=path, **SHORT_EPISODE | env_args)
    genomes = np.random.default_rng(0).uniform(-scale, scale, (2, evaluator.genome_size))
    np.testing.assert_allclose(compute_action_errors(module_class, evaluator, genomes), 0, atol=1e-3)
    return evaluator
