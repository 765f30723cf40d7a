"""Each operator of GAucsd, against its manual's description."""

import pytest
import torch

from mincog.train.search.gaucsd import decode_gray, encode_gray

from .quadratic import build_optimizer


@pytest.fixture
def searcher():
    return build_optimizer("gaucsd", genome_size=94, population_size=100).searcher


def test_gray_code_is_reflected():
    assert encode_gray(torch.arange(4)).int().tolist() == [[0, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 1], [0, 0, 1, 0]]


def test_adjacent_gray_codes_differ_in_one_bit():
    bits = encode_gray(torch.arange(16))
    assert (bits[1:] != bits[:-1]).sum(1).tolist() == [1] * 15


def test_decode_gray_inverts_encode_gray():
    assert decode_gray(encode_gray(torch.arange(16))).tolist() == list(range(16))


def test_first_64_individuals_hold_every_pattern_of_each_block(searcher):
    block_bits = searcher.bits.flatten(1)[:64, :372].reshape(64, 62, 6)
    patterns = (block_bits * 2 ** torch.arange(5, -1, -1)).sum(-1)
    assert ((patterns - patterns[0]) % 64 == torch.arange(64)[:, None]).all()
    assert len(patterns[0].unique()) > 20


def test_values_are_dithered_within_their_level(searcher):
    first_genomes = searcher.sample_genomes()
    assert ((first_genomes + 1) * 8).floor().equal(decode_gray(searcher.bits).double())
    assert (first_genomes != searcher.sample_genomes()).all()


def test_selection_counts_are_within_one_of_their_expectation(searcher):
    errors = torch.cat([torch.linspace(0, 10, 99), torch.tensor([100.0])]).double()
    weights = (errors.mean() + 2 * errors.std() - errors).clamp(min=0)
    counts = searcher.select_parents(errors).bincount(minlength=100)
    assert (counts - 100 * weights / weights.sum()).abs().max() < 1
    assert counts[-1] == 0


def test_equal_errors_select_each_individual_once(searcher):
    assert searcher.select_parents(torch.ones(100).double()).bincount().tolist() == [1] * 100


@pytest.fixture
def children_of_zeros(searcher):
    searcher.bits[:] = False
    searcher.mutation_rate = 0.05
    return searcher.create_offspring(torch.arange(100.0).double())


def test_bits_flip_at_the_mutation_rate(children_of_zeros):
    assert children_of_zeros[:-1].double().mean() == pytest.approx(0.05, abs=0.005)


def test_best_individual_survives_intact(children_of_zeros):
    assert not children_of_zeros[-1].any()


# The zoom comes when the smoothed count, 50 * 0.98^n, falls below 8; for the upper half, below 7.
@pytest.mark.parametrize(
    ("occupied_levels", "expected_low", "expected_generations"),
    [(range(8), -1, 91), (range(8, 16), 0, 98), (range(4, 12), -0.5, 91)],
)
def test_zoom_halves_the_range_and_keeps_the_values(searcher, occupied_levels, expected_low, expected_generations):
    levels = torch.tensor(occupied_levels).repeat(13)[:100]
    searcher.bits = encode_gray(levels[:, None].expand(100, 94))
    generation_count = 0
    while searcher.width[0] == 2:
        searcher.zoom_ranges()
        generation_count += 1
    assert generation_count == expected_generations
    assert (searcher.low[0], searcher.width[0], *searcher.counts[:, 0]) == (expected_low, 1, 50, 50)
    assert ((searcher.sample_genomes()[:, 0] + 1) * 8).floor().long().equal(levels)
    assert 0.4 < searcher.bits[..., 3].double().mean() < 0.6
