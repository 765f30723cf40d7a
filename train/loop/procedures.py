"""Procedures: generators that yield evaluation requests and receive their results.

The training loop is written as procedures, so that the requests of many searches can share a batch of episodes, and
one search's episodes can run while another's Python code does.
"""

from collections import deque
from collections.abc import Generator, Mapping, Sequence

from ..evaluation.evaluator import EvaluationRequest, Evaluator
from ..evaluation.results import Result
from ..evaluation.rollouts import Deferred

GROUP_COUNT = 2  # the fewest that overlap Python with episodes; each further group adds a batch's overhead

type Procedure[T] = Generator[EvaluationRequest, Result, T]
"""Evaluates with `result = yield request`, calls another procedure with `yield from`, and returns a T."""


def run_procedures[T](evaluator: Evaluator, procedures: Sequence[Procedure[T]]) -> list[T]:
    """Run `procedures` to their ends, and return their values.

    A batch has the next request of every procedure in a group. If `evaluator` is asynchronous there are several groups,
    and each is resumed while the others' batches run.
    """
    return_values: dict[int, T] = {}
    submitted_groups: deque[tuple[list[int], Deferred[list[Result]]]] = deque()

    def resume_group(replies: Mapping[int, Result | None]) -> None:
        requests: dict[int, EvaluationRequest] = {}
        for index, reply in replies.items():
            try:
                requests[index] = next(procedures[index]) if reply is None else procedures[index].send(reply)
            except StopIteration as stop:
                return_values[index] = stop.value
        if requests:
            submitted_groups.append((list(requests), evaluator.submit_requests(list(requests.values()))))

    group_count = GROUP_COUNT if evaluator.is_asynchronous else 1
    for group_index in range(group_count):
        resume_group(dict.fromkeys(range(group_index, len(procedures), group_count)))  # None starts a procedure
    while submitted_groups:
        indices, collect_results = submitted_groups.popleft()
        resume_group(dict(zip(indices, collect_results(), strict=True)))
    return [return_values[index] for index in range(len(procedures))]


def run_procedure[T](evaluator: Evaluator, procedure: Procedure[T]) -> T:
    return run_procedures(evaluator, [procedure])[0]
