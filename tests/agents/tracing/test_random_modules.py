"""A seeded property test: random programs of supported operators and dtypes give the module's actions on both paths."""

import os
import random

import pytest
import torch
from torch import nn
from torch.nn import functional as F  # noqa: N812

from ..plain_loop import assert_matches_module

SEEDS = range(int(os.environ.get("MINCOG_RANDOM_MODULES", 5)))
WIDTH = 4
INSTRUCTION_COUNT = 16
INTEGER_DTYPES = (torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8)
ACTIVATIONS = "relu relu6 leaky_relu elu celu selu gelu silu mish softplus softsign logsigmoid hardtanh hardswish"
ACTIVATIONS += " hardsigmoid softshrink tanhshrink sigmoid tanh"
TOTAL_FUNCTIONS = "abs sin cos atan asinh neg erf square"


def attend(query, key, mask):
    tokens = [tensor[:, None, :, None] for tensor in (query, key, key)]
    return F.scaled_dot_product_attention(*tokens, (mask[:, :, None] & mask[:, None, :])[:, None]).flatten(1)


def broadcast(reduced):
    return reduced[:, None].expand(-1, WIDTH)


def assign_in_place(first, second):
    result = first.clone()
    result[:, ::2] += second[:, 1::2]
    return result


# (operand types, result type, function), where f is float32, i any integer dtype, and b bool. Discontinuous functions
# take e, a float32 that is exactly the same on both paths.
OPERATORS = [
    *(("f", "f", getattr(F, name)) for name in ACTIVATIONS.split()),
    *(("f", "f", getattr(torch, name)) for name in TOTAL_FUNCTIONS.split()),
    *(("ff", "f", getattr(torch, name)) for name in ("add", "sub", "mul", "fmin", "maximum", "hypot", "logaddexp")),
    *(("f", "f", lambda x, name=name: getattr(torch, name)(x.abs() + 0.5)) for name in ("log", "sqrt", "reciprocal")),
    *(("e", "f", function) for function in (torch.sign, torch.floor, torch.ceil, torch.trunc, torch.round)),
    *(("f", "f", lambda x, name=name: getattr(torch, name)(x.clamp(-3, 3))) for name in ("exp2", "expm1", "sinh")),
    ("e", "f", F.hardshrink),
    ("e", "f", lambda x: x % 0.7),
    ("f", "f", lambda x: x.softmax(1)),
    ("f", "f", lambda x: x.log_softmax(1)),
    ("f", "f", lambda x: x.cumsum(1)),
    ("f", "f", lambda x: x.roll(1, 1).flip(1)),
    ("f", "f", lambda x: F.layer_norm(x, (WIDTH,), eps=0.01)),
    ("f", "f", lambda x: broadcast(x.std(1) + x.amin(1) - x.prod(1))),
    ("ff", "f", assign_in_place),
    ("ff", "f", lambda x, y: (x[:, :, None] * y[:, None]).tril().mean(2)),
    *[("ffb", "f", attend)] * 3,
    *[("fb", "f", lambda x, mask: broadcast(x.masked_fill(mask, -torch.inf).logsumexp(1).exp()))] * 2,
    *[("bff", "f", torch.where)] * 2,
    *((f"f{other}", "f", function) for other in "ib" for function in (torch.add, torch.mul)),
    ("i", "f", lambda n: n / 7),
    ("i", "f", torch.sigmoid),
    *(("e", "i", lambda x, dtype=dtype: (40 * x.abs().clamp(max=3)).to(dtype)) for dtype in INTEGER_DTYPES),
    *(("i", "i", lambda n, dtype=dtype: n.to(dtype)) for dtype in INTEGER_DTYPES),
    *(("ii", "i", function) for function in (torch.add, torch.sub, torch.minimum, assign_in_place)),
    ("i", "i", lambda n: n * -3),
    ("i", "i", lambda n: n // 3 + n % 5),
    ("i", "i", lambda n: torch.div(n, 3, rounding_mode="trunc") - torch.fmod(n, 4)),
    ("i", "i", torch.neg),
    ("i", "i", lambda n: n.cumsum(1)),
    ("ib", "i", torch.add),
    ("b", "i", lambda mask: broadcast(mask.sum(1))),
    ("e", "i", lambda x: broadcast(x.argmax(1))),
    ("i", "i", lambda n: broadcast(n.min(1).indices)),
    *(("e", "b", lambda x, name=name: getattr(torch, name)(x, 0)) for name in ("lt", "le", "gt", "ge")),
    *(("ii", "b", function) for function in (torch.eq, torch.ne, torch.lt, torch.logical_and)),
    *(("bb", "b", function) for function in (torch.add, torch.mul, torch.maximum, torch.bitwise_xor, torch.bitwise_or)),
    ("b", "b", torch.bitwise_not),
    ("b", "b", lambda mask: broadcast(mask.any(1) ^ mask.all(1))),
    ("i", "b", lambda n: n.bool()),
]


def generate_module_class(seed):
    """Return a recurrent module with a register of each type in its state, and a random straight-line program."""
    generator = random.Random(seed)
    counter_dtype = generator.choice(INTEGER_DTYPES)
    counts = {"f": 3, "e": 2, "i": 1, "b": 1}
    program = []
    for _ in range(INSTRUCTION_COUNT):
        result_type = generator.choice("ffib")
        operand_types, _, function = generator.choice([entry for entry in OPERATORS if entry[1] == result_type])
        program.append((function, [(name, generator.randrange(counts[name])) for name in operand_types], result_type))
        counts[result_type] += 1

    class RandomModule(nn.Module):
        def __init__(self, sensor_count, motor_count):
            super().__init__()
            self.encoder = nn.Linear(sensor_count, WIDTH)
            self.decoder = nn.Linear(sum(counts.values()), motor_count)

        def forward(self, x, state=None):
            zeros = x.new_zeros(len(x), WIDTH)
            real, counter, flag = state or (zeros, zeros.to(counter_dtype), zeros.bool())
            registers = {"f": [self.encoder(x), x[:, 5:9], real], "i": [counter], "b": [flag]}
            registers["e"] = [x[:, [6, 8, 15, 16]], (counter.float() + torch.arange(WIDTH)) / 4 - 8]
            for function, operands, result_type in program:
                registers[result_type].append(function(*(registers[name][index] for name, index in operands)))
            values = [value.float() for register in registers.values() for value in register]
            features = torch.stack([(value / (1 + value.abs())).mean(1) for value in values], 1)
            next_counter = counter + 9 + registers["b"][-1]
            next_state = 0.5 * registers["f"][-1].tanh(), next_counter, registers["e"][1] % 3 > 1
            return self.decoder(features), next_state

    return RandomModule


@pytest.mark.parametrize("seed", SEEDS)
def test_random_module_gives_the_same_actions_as_direct_calls(seed):
    module_class = generate_module_class(seed)
    assert_matches_module(module_class, "fused")
    assert_matches_module(module_class, "general")
