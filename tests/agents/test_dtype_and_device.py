"""An agent converts to another dtype or device as any torch module does."""

import numpy as np
import pytest
import torch

import mincog

OBSERVATION = np.linspace(0, 1, 17)[::-1]  # torch.from_numpy rejects its negative stride


class LinearNetwork(torch.nn.Linear):
    pass


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_saved_agent_keeps_its_exact_weights_and_score(tmp_cwd, dtype):
    agent = mincog.Agent("Pendulum-v1", None, LinearNetwork, {"weight_limit": 3}).to(dtype)
    weight = torch.tensor([[0.1, -10, -2]], dtype=torch.float64)  # one exceeds weight_limit
    agent.controller.module.load_state_dict({"weight": weight, "bias": torch.zeros(1)})
    agent.save("agent.npz")
    loaded_agent = mincog.load("agent.npz", controller=LinearNetwork)
    torch.testing.assert_close(loaded_agent.state_dict(), agent.state_dict(), rtol=0, atol=0)
    expected = mincog.score(lambda observations: agent.act(observations)[0], "Pendulum-v1", 4, batched=True)
    assert mincog.score(loaded_agent, trials=4).error == pytest.approx(expected.error, rel=0.01)


def test_half_precision_agent_approximates_the_original():
    expected, _ = mincog.load("VisualWalker-v0")(OBSERVATION)
    actual, _ = mincog.load("VisualWalker-v0").half()(OBSERVATION)
    torch.testing.assert_close(actual, expected.half(), atol=0.02, rtol=0)


def test_moved_agent_acts_on_its_new_device():
    agent = mincog.load("VisualWalker-v0")
    agent(OBSERVATION)  # anything that this call caches must move too
    action, _ = agent.to("meta")(OBSERVATION)
    assert action.device.type == "meta"
