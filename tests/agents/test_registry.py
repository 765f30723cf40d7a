"""The construction of built-in controllers from their arguments, and the errors for invalid ones."""

import numpy as np
import pytest

from mincog import Agent, InputError

WALKER = "VisualWalker-v0"


@pytest.mark.parametrize(
    ("controller", "controller_args", "interneuron_count"),
    [
        pytest.param("slocum-ctrnn", None, 10, id="apply to default controller"),
        pytest.param(None, {"interneurons": 4}, 4, id="overridden by controller_args"),
        pytest.param("layered-ctrnn", None, 5, id="ignored by other controllers"),
    ],
)
def test_task_default_controller_args_precedence(controller, controller_args, interneuron_count):
    agent = Agent("SelectiveAttention-v0", None, controller, controller_args)
    assert len(agent.controller.neurons) - 11 == interneuron_count


@pytest.mark.parametrize(
    ("invalid_call", "expected_message"),
    [
        (lambda: Agent(WALKER).controller.connect("S1_L", "FT", 1), "target of S1_L"),
        (lambda: Agent(WALKER).controller.connect("A_L", "FT", 17), "from -16 to 16"),
        (lambda: Agent(WALKER).controller.set_neuron("Ft", tau=1), "did you mean 'FT'"),
        (lambda: Agent(WALKER, np.zeros(93)), r"\(N, 94\)"),
        (lambda: Agent(WALKER, np.full(94, np.nan)), "finite"),
        (lambda: Agent("LeggedWalker-v0", None, "symmetric-ctrnn"), "needs an env with rays"),
        (lambda: Agent(WALKER)(np.zeros(16)), "shape"),
    ],
)
def test_invalid_argument_raises_input_error(invalid_call, expected_message):
    with pytest.raises(InputError, match=expected_message):
        invalid_call()
