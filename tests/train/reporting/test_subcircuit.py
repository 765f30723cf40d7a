"""`Subcircuit`, on systems whose equilibria and limit cycles are known."""

import numpy as np
import pytest
import torch
from scipy import integrate, special

import mincog
from mincog import Agent, InputError, Subcircuit

LEGGED_WALKER = "LeggedWalker-v0"
STEPS_PER_TIME_UNIT = 10

# Beer's (1995) two-neuron oscillator. The weights are indexed by [source, target].
OSCILLATOR_WEIGHTS = np.array([[4.5, -1], [1, 4.5]])
OSCILLATOR_BIASES = np.array([-2.75, -1.75])


def create_subcircuit(weights, biases, controller="ctrnn"):
    """Return neurons with time constants of 1, of which the first has a weight of 1 from the sensor `angle_L`."""
    circuit = Agent(LEGGED_WALKER, None, controller, {"neurons": 3}).controller
    neurons = [f"N{index + 1}" for index in range(len(biases))]
    for source, bias, source_weights in zip(neurons, biases, weights, strict=True):
        circuit.set_neuron(source, tau=1, bias=bias)
        for target, weight in zip(neurons, source_weights, strict=True):
            circuit.connect(source, target, weight)
    circuit.connect("angle_L", "N1", 1)
    return Subcircuit(circuit, neurons)


def get_stabilities(equilibria):
    return [equilibrium.stability for equilibrium in equilibria]


@pytest.fixture(scope="module")
def bistable_neuron():
    return create_subcircuit([[8]], [-4])


@pytest.fixture(scope="module")
def oscillator():
    return create_subcircuit(OSCILLATOR_WEIGHTS, OSCILLATOR_BIASES)


@pytest.fixture(scope="module")
def oscillator_solution():
    """The oscillator's differential equation, integrated by SciPy. An event is half a revolution."""
    return integrate.solve_ivp(
        lambda _, y: special.expit(y + OSCILLATOR_BIASES) @ OSCILLATOR_WEIGHTS - y,
        t_span=(0, 300),
        y0=[2, 2],
        events=lambda _, y: y[0] - 2.75,
        rtol=1e-9,
    )


def test_bistable_neuron_has_unstable_equilibrium_between_two_stable_ones(bistable_neuron):
    equilibria = bistable_neuron.equilibria()
    assert get_stabilities(equilibria) == ["stable", "unstable", "stable"]
    assert equilibria[1].state == pytest.approx([4])
    assert equilibria[1].eigenvalues == pytest.approx([1])


def test_bistable_neuron_loses_two_equilibria_at_fold(bistable_neuron):
    table = bistable_neuron.bifurcations("angle_L", [1.06, 1.07]).tables["bifurcations"]
    assert table["angle_L"].tolist() == [1.06] * 3 + [1.07]  # the fold is at 2√2 - 2 asinh(1) = 1.066


def test_two_bistable_neurons_have_nine_equilibria():
    equilibria = create_subcircuit([[6.5, 1], [1, 6.5]], [-3.75, -3.75]).equilibria()
    assert sorted(get_stabilities(equilibria)) == ["saddle"] * 4 + ["stable"] * 4 + ["unstable"]


def test_oscillator_has_conjugate_eigenvalues(oscillator):
    (equilibrium,) = oscillator.equilibria()
    np.testing.assert_allclose(np.sort_complex(equilibrium.eigenvalues), [0.125 - 0.25j, 0.125 + 0.25j], atol=1e-5)


@pytest.mark.parametrize("controller", ["ctrnn", "plastic-ctrnn"])
def test_oscillator_equilibrium_matches_analytic_solution(controller):
    (equilibrium,) = create_subcircuit(OSCILLATOR_WEIGHTS, OSCILLATOR_BIASES, controller).equilibria()
    np.testing.assert_allclose(equilibrium.state[:2], -OSCILLATOR_BIASES, atol=1e-5)
    assert max(equilibrium.eigenvalues, key=np.imag) == pytest.approx(0.125 + 0.25j, abs=1e-5)


@pytest.mark.parametrize("controller", ["ctrnn", "plastic-ctrnn"])
def test_oscillator_cycle_matches_differential_equation(controller, oscillator_solution):
    (cycle,) = create_subcircuit(OSCILLATOR_WEIGHTS, OSCILLATOR_BIASES, controller).limit_cycles()
    event_times = oscillator_solution.t_events[0]
    expected_maxima = oscillator_solution.y[:, oscillator_solution.t > 200].max(axis=1)
    assert cycle.period / STEPS_PER_TIME_UNIT == pytest.approx(event_times[-1] - event_times[-3], rel=0.02)
    np.testing.assert_allclose(cycle.states[:, :2].max(axis=0), expected_maxima, atol=0.03)


def test_phase_portrait_reports_cycle_and_labels_extra_path(oscillator):
    findings = oscillator.phase_portrait({"extra": oscillator.trajectory([2.7, 1.7], 900)})
    assert "A limit cycle of 29" in str(findings)
    assert "extra" in [text.get_text() for text in findings.figures["phase-portrait"].legends[0].texts]


def test_input_slows_cycle_and_then_replaces_it_with_stable_equilibrium(oscillator):
    tables = oscillator.bifurcations("angle_L", [-1, 0, 0.05, 1]).tables
    cycles = tables["bifurcations-cycles"]
    assert cycles["angle_L"].tolist() == [0, 0.05]
    assert cycles["period"][0] < cycles["period"][1]
    assert tables["bifurcations"].query("stability == 'stable'")["angle_L"].tolist() == [-1, 1]


class RotatingModule(torch.nn.Module):
    """Rotates its state by 2π / `period` in each step, and attracts it to the unit circle."""

    def __init__(self, sensor_count, motor_count, period=17.3):
        super().__init__()
        cos = np.cos(2 * np.pi / period)
        sin = np.sin(2 * np.pi / period)
        self.rotation = torch.nn.Parameter(torch.tensor([[cos, sin], [-sin, cos]]).float())

    def forward(self, x, state=None):
        state = (x if state is None else state) @ self.rotation
        state = state * 2 / (1 + state.norm(dim=1, keepdim=True))
        return state[:, [0, 1, 1]], state


@pytest.fixture(scope="module", params=[2.4137, 3.1416, 4.1437, 5, 17.3, 240.5])
def period(request):
    return request.param


@pytest.fixture(scope="module")
def rotating_subcircuit(period):
    return Subcircuit(Agent(LEGGED_WALKER, None, RotatingModule, {"period": period}))


def test_module_cycle_has_period_of_rotation(rotating_subcircuit, period):
    cycles = rotating_subcircuit.limit_cycles()
    if period == 5:  # with an integer period, each phase is a separate cycle
        cycles = cycles[:1]
    assert [cycle.period for cycle in cycles] == [pytest.approx(period, rel=2e-3)]


def test_module_eigenvalues_are_logarithms_of_multipliers(rotating_subcircuit, period):
    (origin,) = rotating_subcircuit.equilibria()
    assert max(origin.eigenvalues, key=np.imag) == pytest.approx(np.log(2) + 2j * np.pi / period, abs=1e-4)


def create_discrete_neuron(self_weight):
    circuit = Agent(LEGGED_WALKER, None, "bongard-rnn", {"weight_limit": 9}).controller
    circuit.connect("H1", "H1", self_weight)
    return Subcircuit(circuit, ["H1"])


def test_self_inhibiting_discrete_neuron_has_period_two():
    subcircuit = create_discrete_neuron(self_weight=-8)
    assert [cycle.period for cycle in subcircuit.limit_cycles()] == [2]
    assert get_stabilities(subcircuit.equilibria()) == ["unstable"]


def test_self_exciting_discrete_neuron_is_bistable_without_cycles():
    subcircuit = create_discrete_neuron(self_weight=8)
    assert subcircuit.limit_cycles() == []
    assert get_stabilities(subcircuit.equilibria()) == ["stable", "unstable", "stable"]


@pytest.mark.parametrize("controller", ["gru", "plastic-ctrnn"])
def test_trajectory_matches_controller_steps(controller):
    agent = Agent(LEGGED_WALKER, None, controller)
    agent.controller.load_genome(np.random.default_rng(0).uniform(-0.5, 0.5, len(agent.genome)))
    state = None
    for _ in range(20):
        _, state = agent(np.array([0.3, 0]), state)
    trajectory = Subcircuit(agent, inputs={"angle_L": 0.3}).trajectory(np.zeros(len(state)), 20)
    np.testing.assert_allclose(trajectory[-1], state, atol=1e-4)


def test_quadruped_pacemaker_period_matches_its_pace():
    agent = mincog.load("ChemoQuadruped-v0")
    expected_period = 2 * np.pi / agent.controller.values()["pace"][0].item()
    assert Subcircuit(agent, ["sin", "cos"]).limit_cycles()[0].period == pytest.approx(expected_period, rel=1e-3)


def test_stateless_controller_is_rejected():
    with pytest.raises(InputError, match="keeps no state"):
        Subcircuit(Agent(LEGGED_WALKER, None, "mlp"))
