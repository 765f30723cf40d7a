"""The optimizers by name."""

from typing import TYPE_CHECKING

from ...envs.checks import check_name

if TYPE_CHECKING:
    from .optimizer import Optimizer, OptimizerConfig

ALGORITHMS = ("cma-es", "snes", "pgpe", "cem", "cosyne", "ga", "gaucsd", "bongard-ga")


def create_optimizer(algorithm: str, config: OptimizerConfig) -> Optimizer:
    """Create the optimizer `algorithm`, which is one of ALGORITHMS or a user's "module:Class"."""
    # The imports are late, since torch and EvoTorch take seconds and the command line's help needs only the names.
    if ":" in algorithm:
        from .user_optimizer import UserOptimizer

        return UserOptimizer(algorithm, config)
    check_name(algorithm, ALGORITHMS, "algorithm")
    from .evotorch_optimizer import EvoTorchOptimizer

    return EvoTorchOptimizer(algorithm, config)
