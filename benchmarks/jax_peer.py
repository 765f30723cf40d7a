"""The visual walker and the blind catcher, with their CTRNN, in JAX, as the peer in `speed.py`.

A rollout is one `scan` under `jit`, with sparse weights. The last axis of every array is the episode. Lengths are in
world units, and times in the tasks' time units.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import torch

from mincog.envs import leg

STEP_COUNT = 4500
START_HEIGHT = 450  # of the square's bottom edge
SQUARE_SIZE = 10
WALL = 250  # the body stays within ±WALL
GLIDE_SPEED = 5  # of the catcher, with one effector at level 1 and the other at 0
BLINDING_SPEED = 0.01

RAY_COUNT = 15
RAY_RANGE = 450
MAX_RAY_READING = 10
RAY_ANGLES = (np.arange(RAY_COUNT, dtype=np.float32)[:, None] - RAY_COUNT // 2) * np.float32(np.pi / 80)
RAY_COSINES = np.cos(RAY_ANGLES)
RAY_COTANGENTS = np.float32(1) / np.where(RAY_ANGLES == 0, np.float32(1e-12), np.tan(RAY_ANGLES))

# The circuit's neurons are a sensory neuron for each ray, then 4 interneurons, then 3 motor neurons.
NEURON_COUNT = 22
MOTOR_COUNT = 3
MAX_FEEDBACK_COUNT = 3  # connections from other neurons to one sensory neuron

MAX_RELATIVE_DIFFERENCE = 1e-3  # the median over genomes, between the peer's error and mincog's


class WalkerState(NamedTuple):
    """See `mincog.envs.leg.Leg`."""

    x: jax.Array
    angle: jax.Array
    speed: jax.Array
    swing_speed: jax.Array
    is_down: jax.Array
    reach: jax.Array
    depth: jax.Array


class CatcherState(NamedTuple):
    x: jax.Array
    is_blind: jax.Array


def check_errors(peer_errors, expected_errors):
    """Assert that the peer computes the same errors as mincog, and so does the same work."""
    relative_difference = np.median(abs(peer_errors / expected_errors - 1))
    assert relative_difference < MAX_RELATIVE_DIFFERENCE, f"the peer's errors differ by {relative_difference:.2g}"


def tile_trials(trials, genome_count):
    """Return each option of `trials` with a value for each episode. The episodes of a genome are consecutive."""
    return {name: np.tile(values, genome_count).astype(np.float32) for name, values in trials.items()}


def compute_square_heights():
    return START_HEIGHT - leg.DT * jnp.arange(STEP_COUNT)


def compute_genome_errors(final_x, offset, trial_count):
    return jnp.square(final_x - offset).reshape(-1, trial_count).mean(axis=1)


def cast_rays(relative_x, bottom):
    """Return the readings, of shape (rays, episodes), for a square with centre `relative_x` and lower edge `bottom`."""
    # The heights at which each ray crosses the lines through the square's left and right sides.
    left_height = (relative_x - SQUARE_SIZE / 2) * RAY_COTANGENTS
    right_height = (relative_x + SQUARE_SIZE / 2) * RAY_COTANGENTS
    entry_height = jnp.maximum(jnp.minimum(left_height, right_height), bottom)
    exit_height = jnp.minimum(jnp.maximum(left_height, right_height), bottom + SQUARE_SIZE)
    readings = jnp.maximum(MAX_RAY_READING - entry_height * (MAX_RAY_READING / RAY_RANGE / RAY_COSINES), 0)
    return jnp.where(entry_height <= exit_height, readings, 0)


def create_walker_state(leg_angles):
    zeros = np.zeros_like(leg_angles)
    return WalkerState(
        x=zeros,
        angle=leg_angles,
        speed=zeros,
        swing_speed=zeros,
        is_down=zeros.astype(bool),
        reach=zeros,
        depth=zeros + leg.LENGTH,
    )


def sense_leg_angle(body):
    return jnp.maximum(jnp.stack([-body.angle, body.angle]), 0) / leg.SWING_LIMIT


def sense_walker(body, rays):
    return jnp.concatenate([rays, sense_leg_angle(body)])


def move_walker(body, left, right, foot):
    """Advance the walker by one step, as `mincog.envs.leg.move` does. The effector levels are in [0, 1]."""
    force = leg.MAX_FORCE * (left - right)
    is_down = foot > 0.5

    # Stance phase.
    reach = jnp.where(body.is_down, body.reach, leg.LENGTH * jnp.sin(body.angle))
    depth = jnp.where(body.is_down, body.depth, leg.LENGTH * jnp.cos(body.angle))
    applies_force = abs(body.angle) <= leg.SWING_LIMIT + leg.ROUNDING
    accelerated_speed = jnp.clip(body.speed + leg.DT * force, -leg.MAX_SPEED, leg.MAX_SPEED)
    speed = jnp.where(is_down, jnp.where(applies_force, accelerated_speed, body.speed), 0)
    displacement = jnp.clip(leg.DT * speed, -WALL - body.x, WALL - body.x)
    stance_angle = jnp.arctan((reach - displacement) / depth)
    is_stopped = (abs(stance_angle) > leg.STRETCH_LIMIT) | (abs(body.x + leg.DT * speed) > WALL)

    # Swing phase.
    swing_speed = body.swing_speed - leg.DT * leg.TORQUE_PER_FORCE * force
    swing_speed = jnp.clip(swing_speed, -leg.MAX_SWING_SPEED, leg.MAX_SWING_SPEED)
    swing_angle = body.angle + leg.DT * swing_speed

    return WalkerState(
        x=body.x + displacement,
        angle=jnp.where(is_down, stance_angle, jnp.clip(swing_angle, -leg.SWING_LIMIT, leg.SWING_LIMIT)),
        speed=jnp.where(is_stopped, 0, speed),
        swing_speed=jnp.where(is_down | (abs(swing_angle) > leg.SWING_LIMIT), 0, swing_speed),
        is_down=is_down,
        reach=reach - displacement,
        depth=depth,
    )


def sense_catcher(body, rays):
    return jnp.where(body.is_blind, 0, rays)


def move_catcher(body, left, right, _foot):
    speed = GLIDE_SPEED * (right - left)
    return CatcherState(
        x=jnp.clip(body.x + leg.DT * speed, -WALL, WALL), is_blind=body.is_blind | (abs(speed) > BLINDING_SPEED)
    )


class EdgeLayout:
    """Computes each neuron's input as a sum with one term for each of its connections.

    `weights` is a pytree, which the rollout passes back to `sum_inputs`, so that XLA cannot treat it as a constant.
    """

    def __init__(self, circuit, parameters):
        self.weights = {}  # by table name, and then by (source index, target index)
        for table_name in ("weight", "input"):
            edges = zip(*np.nonzero(circuit.wiring.tables[table_name].gene_indices >= 0), strict=True)
            self.weights[table_name] = {edge: parameters[table_name][edge] for edge in edges}

    def sum_inputs(self, weights, outputs, observation):
        def sum_edges(edge_weights, sources, neuron):
            return sum(
                weight * sources[source] for (source, target), weight in edge_weights.items() if target == neuron
            )

        return jnp.stack(
            [
                sum_edges(weights["weight"], outputs, neuron) + sum_edges(weights["input"], observation, neuron)
                for neuron in range(NEURON_COUNT)
            ]
        )


class BlockLayout:
    """Computes the inputs of all sensory neurons as one array, and those of the other neurons as `EdgeLayout` does.

    A sensory neuron is fed by itself, its ray, and at most `MAX_FEEDBACK_COUNT` non-sensory neurons.
    """

    def __init__(self, circuit, parameters):
        self._edge_layout = EdgeLayout(circuit, parameters)
        is_connected = circuit.wiring.tables["weight"].gene_indices >= 0
        self._feedback_sources = np.full((MAX_FEEDBACK_COUNT, RAY_COUNT), -1)  # -1 marks an unused slot
        for neuron in range(RAY_COUNT):
            sources = RAY_COUNT + np.flatnonzero(is_connected[RAY_COUNT:, neuron])
            self._feedback_sources[: len(sources), neuron] = sources
        sensory_neurons = np.arange(RAY_COUNT)
        feedback_weights = parameters["weight"][self._feedback_sources, sensory_neurons]
        self.weights = {
            "self": parameters["weight"][sensory_neurons, sensory_neurons],
            "ray": parameters["input"][sensory_neurons, sensory_neurons],
            "feedback": np.where(self._feedback_sources[..., None] >= 0, feedback_weights, 0),
            "edges": self._edge_layout.weights,
        }

    def sum_inputs(self, weights, outputs, observation):
        local_inputs = weights["self"] * outputs[:RAY_COUNT] + weights["ray"] * observation[:RAY_COUNT]
        feedback = sum(
            weights["feedback"][slot] * outputs[sources] for slot, sources in enumerate(self._feedback_sources)
        )
        other_inputs = self._edge_layout.sum_inputs(weights["edges"], outputs, observation)[RAY_COUNT:]
        return jnp.concatenate([local_inputs + feedback, other_inputs])


LAYOUTS = (EdgeLayout, BlockLayout)  # the benchmark reports whichever XLA makes faster


def create_rollout(circuit, genomes, trials, layout_class):
    """Return a function that runs every genome of `circuit` on `trials`, and returns each genome's error."""
    trial_count = len(trials["seed"])
    episode_options = tile_trials(trials, len(genomes))
    parameters = {}
    for name, table in circuit.values(torch.from_numpy(genomes)).items():
        parameters[name] = np.moveaxis(np.repeat(table.numpy(), trial_count, axis=0), 0, -1)
    layout = layout_class(circuit, parameters)

    if "leg_angle" in trials:
        initial_body = create_walker_state(episode_options["leg_angle"])
        sense, move = sense_walker, move_walker
    else:
        zeros = np.zeros_like(episode_options["offset"])
        initial_body = CatcherState(x=zeros, is_blind=zeros.astype(bool))
        sense, move = sense_catcher, move_catcher

    @jax.jit
    def run_episodes(weights, rates, biases, initial_states, offset, initial_body):
        def step(carry, square_height):
            states, outputs, body = carry
            observation = sense(body, cast_rays(offset - body.x, square_height))
            states = states + rates * (layout.sum_inputs(weights, outputs, observation) - states)
            outputs = jax.nn.sigmoid(states + biases)
            return (states, outputs, move(body, *outputs[-MOTOR_COUNT:])), None

        initial_carry = (initial_states, jax.nn.sigmoid(initial_states + biases), initial_body)
        (_, _, final_body), _ = jax.lax.scan(step, initial_carry, compute_square_heights())
        return compute_genome_errors(final_body.x, offset, trial_count)

    rates = leg.DT / parameters["tau"][0]
    initial_states = circuit.sample_initial_state(episode_options["seed"]).T.copy()
    arguments = jax.device_put(
        (layout.weights, rates, parameters["bias"][0], initial_states, episode_options["offset"], initial_body)
    )
    return lambda: np.asarray(run_episodes(*arguments))
