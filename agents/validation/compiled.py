"""The check that a user's controller, compiled, reproduces its reference."""

import numpy as np

from ...envs.lanes.blocks import Block, Layout, allocate_blocks, from_blocks, to_blocks
from ...envs.lanes.kernel import generate_ir
from ...envs.lanes.targets import get_default_target
from ..controller import Controller
from ..tracing.compiled import LanePolicy, get_memory_template
from .reference import Episode, Reference, flatten_tensors


class TransitionKernel:
    """One step of `controller`, traced. Raises UntraceableError if it cannot be."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._memory_size = flatten_tensors(get_memory_template(controller)).size
        self._result_size = controller.ports.output_count + self._memory_size
        sizes = (1, controller.genome_size, controller.ports.input_count, self._memory_size, self._result_size)
        self.source = generate_ir(self._trace_step, [Layout(size) for size in sizes], width=1)

    def _trace_step(self, index: Block, parameters: Block, observation: Block, memory: Block, result: Block) -> None:
        initial_state = self._controller.sample_initial_state(np.zeros(1))[0].tolist()
        policy = LanePolicy(self._controller, parameters.load(), initial_state)
        (step_index,) = index.load()
        outputs, next_memory = policy.step(step_index == 0, observation.load(), memory.load())
        result.store([*outputs, *next_memory])

    def _run(self, episode: Episode) -> np.ndarray:
        """Return the result of each transition, with shape (transitions, outputs + memory)."""
        count = len(episode.transitions)
        indices = np.array([[transition.step_index] for transition in episode.transitions])
        parameters = self._controller.decode_genes(episode.genes).expand(count, -1).numpy()
        observations = np.array([transition.observation.numpy().ravel() for transition in episode.transitions])
        memories = np.zeros((count, self._memory_size))
        for row, transition in zip(memories, episode.transitions, strict=True):
            if (values := flatten_tensors(transition.memory)).size:  # a module has no memory before its first step
                row[:] = values
        results = allocate_blocks(count, self._result_size, 1)
        inputs = [to_blocks(table, 1) for table in (indices, parameters, observations, memories)]
        get_default_target().load(self.source)((*inputs, results))
        return from_blocks(results, count)

    def matches(self, reference: Reference) -> bool:
        return all(reference.matches(episode, self._run(episode)) for episode in reference.episodes)
