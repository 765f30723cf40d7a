"""The tasks and their Gymnasium registration. Slow imports are deferred until an env is created."""

from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from .task import Task

# These use the installed package name, since a checkout's directory can also be imported as plain `envs`.
ENTRY_POINT = "mincog.envs.gym.single:TaskEnv"
VECTOR_ENTRY_POINT = "mincog.envs.gym.vector:TaskVectorEnv"
TASKS = {
    "VisualWalker-v0": "mincog.envs.tasks.visual_walker:VisualWalker",
    "BlindCatcher-v0": "mincog.envs.tasks.blind_catcher:BlindCatcher",
    "ChemoQuadruped-v0": "mincog.envs.tasks.quadruped.task:ChemoQuadruped",
    "LeggedWalker-v0": "mincog.envs.tasks.legged_walker:LeggedWalker",
    "ObjectDiscrimination-v0": "mincog.envs.tasks.object_discrimination:ObjectDiscrimination",
    "DiagonalCatcher-v0": "mincog.envs.tasks.diagonal_catcher:DiagonalCatcher",
    "SelectiveAttention-v0": "mincog.envs.tasks.selective_attention:SelectiveAttention",
    "RelationalCategorization-v0": "mincog.envs.tasks.relational_categorization:RelationalCategorization",
    "PerceptualCrossing-v0": "mincog.envs.tasks.perceptual_crossing:PerceptualCrossing",
    "PlumeQuadruped-v0": "mincog.envs.tasks.quadruped.plume_task:PlumeQuadruped",
    "Locomotion-v0": "mincog.envs.tasks.locomotion.task:Locomotion",
}


def register(env_id: str, task: str | type[Task[Any]]) -> None:
    """Register a task with Gymnasium, which gives it a single env, a vector env and the fused evaluation path.

    Args:
        env_id: The id to register, such as "Worm-v0".
        task: A subclass of `Task`, or its import path as "module:Class".
    """
    # The envs validate their input and end their episodes, so Gymnasium's wrappers would only add overhead.
    gymnasium.register(
        env_id,
        entry_point=ENTRY_POINT,
        vector_entry_point=VECTOR_ENTRY_POINT,
        kwargs={"task": task},
        order_enforce=False,
        disable_env_checker=True,
    )


for _env_id, _task in TASKS.items():
    if _env_id not in gymnasium.registry:
        register(_env_id, _task)
