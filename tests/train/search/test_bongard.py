"""Each operator of Bongard's genetic algorithm, against the paper's description."""

from typing import NamedTuple

import pytest
import torch

from .quadratic import build_optimizer

POPULATION_SIZE = 200
GENOME_SIZE = 158
# Each gene is 10 plus its individual's rank, so an inherited gene identifies its parent, and a resampled one is <= 1.
RANK_OFFSET = 10
RANKED_GENOMES = RANK_OFFSET + torch.arange(POPULATION_SIZE).double()[:, None].expand(-1, GENOME_SIZE)


class Offspring(NamedTuple):
    survivors: torch.Tensor
    first_children: torch.Tensor
    second_children: torch.Tensor
    mutants: torch.Tensor


@pytest.fixture(scope="module")
def offspring():
    searcher = build_optimizer("bongard-ga", genome_size=GENOME_SIZE, population_size=POPULATION_SIZE).searcher
    generations = torch.stack([searcher.create_offspring(RANKED_GENOMES) for _ in range(50)])
    return Offspring(*generations.split([100, 25, 25, 50], dim=1))


def test_better_half_survives(offspring):
    assert (offspring.survivors == RANKED_GENOMES[:100]).all()


def test_crossover_has_one_point(offspring):
    assert (offspring.first_children.diff() != 0).sum(-1).max() == 1


def test_siblings_are_complementary(offspring):
    assert ((offspring.first_children + offspring.second_children).diff() == 0).all()


def test_mutation_resamples_three_genes_uniformly(offspring):
    is_resampled = offspring.mutants <= 1
    assert is_resampled.sum(-1).double().mean() == pytest.approx(3, abs=0.15)
    assert offspring.mutants[is_resampled].std() == pytest.approx(3**-0.5, abs=0.02)


def test_parent_is_best_of_three(offspring):
    parent_ranks = offspring.mutants.amax(-1) - RANK_OFFSET
    assert parent_ranks.mean() == pytest.approx(POPULATION_SIZE / 4, abs=3)
