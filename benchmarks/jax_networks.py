"""The modules of tests/agents/modules.py on the visual walker in JAX, as the peer in `networks.py`.

Each network is a function `(weights, observation, state) -> (outputs, state)` for one episode. The rollout batches it
with `vmap`, and iterates it with `scan` under `jit`.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import jax_peer
import numpy as np
from jax.nn import relu, sigmoid, softmax


class Layout(NamedTuple):
    episode_axis: int  # of the weights and the network's state
    multiply: Callable  # (matrix, vector) -> vector


def multiply_by_broadcasting(matrix, vector):
    return (matrix * vector).sum(-1)


def multiply_by_columns(matrix, vector):
    return sum(matrix[:, index] * vector[index] for index in range(len(vector)))


# The benchmark reports whichever XLA makes fastest.
LAYOUTS = [Layout(0, jnp.matmul), Layout(-1, multiply_by_broadcasting), Layout(-1, multiply_by_columns)]


class Weights(dict):
    """One episode's parameters by their torch names, with the layout's matrix-vector product."""

    def __init__(self, parameters, multiply):
        super().__init__(parameters)
        self.multiply = multiply

    def apply_linear(self, layer_name, inputs, suffix=""):
        return self.multiply(self[f"{layer_name}.weight{suffix}"], inputs) + self[f"{layer_name}.bias{suffix}"]


def step_mlp(weights, observation, state):
    hidden = jnp.tanh(weights.apply_linear("0", observation))
    return jnp.tanh(weights.apply_linear("2", hidden)), state


def step_gru(weights, observation, hidden):
    input_reset, input_update, input_candidate = jnp.split(weights.apply_linear("cell", observation, "_ih"), 3)
    hidden_reset, hidden_update, hidden_candidate = jnp.split(weights.apply_linear("cell", hidden, "_hh"), 3)
    candidate = jnp.tanh(input_candidate + sigmoid(input_reset + hidden_reset) * hidden_candidate)
    hidden = candidate + sigmoid(input_update + hidden_update) * (hidden - candidate)
    return jnp.tanh(weights.apply_linear("output_layer", hidden)), hidden


def step_lstm(weights, observation, state):
    hidden, cell = state
    gates = weights.apply_linear("lstm", observation, "_ih_l0") + weights.apply_linear("lstm", hidden, "_hh_l0")
    input_gate, forget_gate, candidate, output_gate = jnp.split(gates, 4)
    cell = sigmoid(forget_gate) * cell + sigmoid(input_gate) * jnp.tanh(candidate)
    hidden = sigmoid(output_gate) * jnp.tanh(cell)
    return jnp.tanh(weights.apply_linear("output_layer", hidden)), (hidden, cell)


def step_hebbian(weights, observation, trace):
    fixed_term = weights.apply_linear("layer", observation)
    outputs = jnp.tanh(fixed_term + weights.multiply(weights["plasticity"] * trace, observation))
    return outputs, trace + sigmoid(weights["rate_logits"]) * (outputs[:, None] * observation - trace)


def step_retina(weights, observation, state):
    padded = jnp.pad(observation, 1)
    convolved = sum(weights["conv.weight"][:, :, tap] * padded[tap : tap + len(observation) : 2] for tap in range(3))
    features = relu(convolved + weights["conv.bias"][:, None]).ravel()
    normalized = (features - features.mean()) * jax.lax.rsqrt(features.var() + 1e-5)
    return weights.apply_linear("output_layer", normalized * weights["norm.weight"] + weights["norm.bias"]), state


def step_attention(weights, observation, state):
    query = weights.apply_linear("query", state)
    attention = softmax(weights.multiply(weights["keys"], query) + observation)
    state = 0.9 * state + 0.1 * weights.multiply(weights["values"].T, attention)
    return weights.apply_linear("output_layer", state), state


def step_spiking(weights, observation, state):
    voltages, rates = state
    voltages = 0.9 * voltages + 0.1 * weights.apply_linear("synapses", jnp.concatenate([observation, rates]))
    has_fired = voltages > 1
    rates = 0.95 * rates + 0.05 * has_fired
    return weights.apply_linear("output_layer", rates), (jnp.where(has_fired, 0, voltages), rates)


def step_oscillators(weights, observation, phases):
    sin = jnp.sin(phases)
    cos = jnp.cos(phases)
    coupling = weights["coupling"].T
    coupling_term = cos * weights.multiply(coupling, sin) - sin * weights.multiply(coupling, cos)
    frequencies = jnp.tanh(weights.apply_linear("frequency_layer", observation))
    outputs = weights.apply_linear("output_layer", jnp.concatenate([sin, cos]))
    return outputs, phases + 0.02 * (frequencies + coupling_term)


# The step function and the initial state, by the name of the torch module.
NETWORKS = {
    "MLP": (step_mlp, ()),
    "GRU": (step_gru, np.zeros(8)),
    "LSTM": (step_lstm, (np.zeros(6), np.zeros(6))),
    "Hebbian": (step_hebbian, np.zeros((3, 17))),
    "Retina": (step_retina, ()),
    "Attention": (step_attention, np.ones(4)),
    "Spiking": (step_spiking, (np.zeros(12), np.zeros(12))),
    "Oscillators": (step_oscillators, np.linspace(0, 3, 5)),
}


def decode_parameters(controller, genomes, episode_axis):
    """Return each parameter of `controller`'s module by name, with the rows of `genomes` along `episode_axis`."""
    values = controller.parameter_scale * genomes
    parameters = {}
    start = 0
    for name, parameter in controller.module.named_parameters():
        end = start + parameter.numel()
        parameters[name] = np.moveaxis(values[:, start:end].reshape(-1, *parameter.shape), 0, episode_axis)
        start = end
    return parameters


def create_rollout(controller, genomes, trials, network_name, layout):
    """Return a function that runs every genome of `controller` on `trials`, and returns each genome's error."""
    step_network, initial_state = NETWORKS[network_name]
    axis = layout.episode_axis
    trial_count = len(trials["seed"])
    episode_count = len(genomes) * trial_count

    def step_episode(parameters, offset, state, body, square_height):
        rays = jax_peer.cast_rays(offset - body.x, square_height)[:, 0]
        observation = jax_peer.sense_walker(body, rays)
        outputs, state = step_network(Weights(parameters, layout.multiply), observation, state)
        effector_levels = (jnp.clip(outputs, -1, 1) + 1) / 2
        return state, jax_peer.move_walker(body, *effector_levels)

    step_episodes = jax.vmap(step_episode, in_axes=(axis, 0, axis, 0, None), out_axes=(axis, 0))

    @jax.jit
    def run_episodes(parameters, offset, initial_states, initial_bodies):
        def step(carry, square_height):
            return step_episodes(parameters, offset, *carry, square_height), None

        (_, final_bodies), _ = jax.lax.scan(step, (initial_states, initial_bodies), jax_peer.compute_square_heights())
        return jax_peer.compute_genome_errors(final_bodies.x, offset, trial_count)

    parameters = decode_parameters(controller, np.repeat(genomes, trial_count, axis=0), axis)
    episode_options = jax_peer.tile_trials(trials, len(genomes))
    initial_states = jax.tree.map(lambda leaf: np.stack([leaf] * episode_count, axis).astype(np.float32), initial_state)
    initial_bodies = jax_peer.create_walker_state(episode_options["leg_angle"])
    arguments = jax.device_put((parameters, episode_options["offset"], initial_states, initial_bodies))
    return lambda: np.asarray(run_episodes(*arguments))
