"""An env argument is never mistaken for an option of the evaluator."""

import pytest

from mincog import InputError
from mincog.train.evaluation.config import EvaluatorConfig

from ..run_helpers import LEGGED_WALKER


@pytest.mark.parametrize("name", ["threads", "path", "genome"])
def test_config_rejects_reserved_env_argument(name):
    with pytest.raises(InputError, match=f"'{name}' is not an env argument"):
        EvaluatorConfig(env_id=LEGGED_WALKER, env_args={name: 1})


@pytest.mark.parametrize("name", ["agent", "threads"])
def test_eval_rejects_reserved_env_argument(cli, name):
    cli("eval", LEGGED_WALKER, "--env-arg", f"{name}=1", fails="is not an env argument")
