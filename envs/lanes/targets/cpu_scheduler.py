"""A list scheduler for the instructions in each basic block of a kernel.

An env step is far longer than a processor's out-of-order window, and has more values than there are registers. So each
value is computed just before its use, except in long dependency chains: those start early, and other instructions hide
their latency.
"""

import heapq
import re

VALUE_NAME_PATTERN = re.compile(r"%[\w.]+")
BASIC_BLOCK_START_PATTERN = re.compile(r"(?m)^(?=[\w.]+:)")
TERMINATOR_PREFIXES = ("  br ", "  ret ", "  switch ")

LATENCIES = {"fdiv": 11, "sqrt": 15, "fmuladd": 4, "fmul": 3, "load": 4, "select": 1, "fcmp": 1, "bitcast": 0}  # cycles
DEFAULT_LATENCY = 2  # cycles
OPCODE_PATTERN = re.compile(rf"\b({'|'.join(LATENCIES)})\b")

# These three are tuned on the bundled tasks.
ISSUE_RATE = 1.5  # instructions per cycle
CRITICAL_FRACTION = 0.25  # a dependency chain is critical once it would take this fraction of the remaining cycles
MAX_CRITICAL_CREDIT = 8  # limits how far critical instructions can outnumber the others, since their values would spill

MAX_KERNEL_LINES = 3500  # in a longer kernel, such as a body's or a large network's, LLVM's schedule is faster
MIN_BLOCK_INSTRUCTIONS = 40  # the processor reorders a shorter basic block by itself


def schedule_module(module_text: str) -> str:
    """Return the LLVM IR `module_text`, in which every value must be named, with each basic block rescheduled."""
    return "".join(map(_schedule_basic_block, BASIC_BLOCK_START_PATTERN.split(module_text)))


def _schedule_basic_block(block_text: str) -> str:
    """Reorder the instructions between a basic block's phi nodes and its terminator."""
    lines = block_text.split("\n")
    terminator_indices = (index for index, line in enumerate(lines) if line.startswith(TERMINATOR_PREFIXES))
    end = next(terminator_indices, 0)
    phi_indices = (index for index, line in enumerate(lines[:end]) if " = phi " in line)
    start = 1 + max(phi_indices, default=0)  # line 0 is the label
    instructions = lines[start:end]
    if len(instructions) < MIN_BLOCK_INSTRUCTIONS or not all(line.startswith("  ") for line in instructions):
        return block_text
    latencies = [_get_latency(instruction) for instruction in instructions]
    schedule = _compute_schedule(_find_predecessors(instructions), latencies)
    lines[start:end] = [instructions[index] for index in schedule]
    return "\n".join(lines)


def _get_latency(instruction: str) -> int:
    opcode_match = OPCODE_PATTERN.search(instruction)
    return LATENCIES[opcode_match[1]] if opcode_match else DEFAULT_LATENCY


def _find_predecessors(instructions: list[str]) -> list[list[int]]:
    """Return, for each instruction, the indices of the earlier ones that it must follow.

    An instruction follows the definitions of its operands, and no load or store is reordered with a store.
    """
    definition_indices: dict[str, int] = {}
    last_store: list[int] = []  # empty, or one index
    loads_since_store: list[int] = []
    predecessors = []
    for index, instruction in enumerate(instructions):
        names = VALUE_NAME_PATTERN.findall(instruction)
        dependencies = {definition_indices[name] for name in names if name in definition_indices}
        if instruction.startswith("  %"):
            definition_indices[names[0]] = index
            if " = load " in instruction:
                dependencies.update(last_store)
                loads_since_store.append(index)
        else:  # any instruction without a result counts as a store
            dependencies.update(last_store, loads_since_store)
            last_store = [index]
            loads_since_store = []
        predecessors.append(sorted(dependencies))
    return predecessors


def _find_successors(predecessors: list[list[int]]) -> list[list[int]]:
    successors: list[list[int]] = [[] for _ in predecessors]
    for index in reversed(range(len(predecessors))):
        for predecessor in predecessors[index]:
            successors[predecessor].append(index)
    return successors


def _compute_critical_path_lengths(predecessors: list[list[int]], latencies: list[int]) -> list[int]:
    """Return the cycles from the start of each instruction to the end of its longest chain of dependents."""
    path_lengths = list(latencies)
    for index in reversed(range(len(predecessors))):
        for predecessor in predecessors[index]:
            path_lengths[predecessor] = max(path_lengths[predecessor], latencies[predecessor] + path_lengths[index])
    return path_lengths


def _compute_lazy_positions(predecessors: list[list[int]], successors: list[list[int]]) -> list[int]:
    """Return each instruction's position in depth-first postorder, which computes a value only once it is needed."""
    positions = [-1] * len(predecessors)  # -1 until visited
    next_position = 0
    stack = [index for index in reversed(range(len(predecessors))) if not successors[index]]
    while stack:
        index = stack[-1]
        if positions[index] >= 0:
            stack.pop()
        elif unvisited := [predecessor for predecessor in predecessors[index] if positions[predecessor] < 0]:
            stack += reversed(unvisited)
        else:
            stack.pop()
            positions[index] = next_position
            next_position += 1
    return positions


def _compute_schedule(predecessors: list[list[int]], latencies: list[int]) -> list[int]:
    """Return the instructions' indices in issue order.

    Of the instructions whose operands are ready, the one with the longest path issues if that path is critical.
    Otherwise the first in lazy order does.
    """
    instruction_count = len(predecessors)
    successors = _find_successors(predecessors)
    path_lengths = _compute_critical_path_lengths(predecessors, latencies)
    lazy_positions = _compute_lazy_positions(predecessors, successors)
    unscheduled_predecessor_counts = list(map(len, predecessors))
    ready_cycles = [0.0] * instruction_count

    # Heaps of (priority, index). An instruction is pending from when its predecessors have issued until its ready
    # cycle. It then enters both ready heaps.
    pending = [(0.0, index) for index in range(instruction_count) if not predecessors[index]]
    ready_by_path_length: list[tuple[int, int]] = []
    ready_by_lazy_position: list[tuple[int, int]] = []
    scheduled: dict[int, None] = {}  # an ordered set
    cycle = 0.0
    critical_credit = 0

    while len(scheduled) < instruction_count:
        for ready in (ready_by_path_length, ready_by_lazy_position):
            while ready and ready[0][1] in scheduled:
                heapq.heappop(ready)
        if not ready_by_path_length:  # stall until an instruction is ready
            cycle = max(cycle, pending[0][0])
        while pending and pending[0][0] <= cycle:
            _, index = heapq.heappop(pending)
            heapq.heappush(ready_by_path_length, (-path_lengths[index], index))
            heapq.heappush(ready_by_lazy_position, (lazy_positions[index], index))

        _, longest_path_index = ready_by_path_length[0]
        critical_length = CRITICAL_FRACTION * (instruction_count - len(scheduled)) / ISSUE_RATE
        if critical_credit >= 0 and path_lengths[longest_path_index] >= critical_length:
            issued_index = longest_path_index
            critical_credit -= 1
        else:
            _, issued_index = ready_by_lazy_position[0]
            critical_credit = min(critical_credit + 1, MAX_CRITICAL_CREDIT)
        scheduled[issued_index] = None
        cycle += 1 / ISSUE_RATE

        for successor in successors[issued_index]:
            unscheduled_predecessor_counts[successor] -= 1
            ready_cycles[successor] = max(ready_cycles[successor], cycle + latencies[issued_index])
            if not unscheduled_predecessor_counts[successor]:
                heapq.heappush(pending, (ready_cycles[successor], successor))
    return list(scheduled)
