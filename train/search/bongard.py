"""The genetic algorithm of Bongard (2002)."""

import torch

from ...envs.checks import check_number
from .evotorch_compat import Problem, SearchAlgorithm, SinglePopulationAlgorithmMixin, SolutionBatch


class BongardGA(SearchAlgorithm, SinglePopulationAlgorithmMixin):  # type: ignore[misc]
    """The better half survives. A quarter are children of one-point crossover, and a quarter are mutants.

    The attributes' names are keys in checkpoints.

    Args:
        problem: The problem to solve.
        popsize: The population size.
        tournament_size: The number of individuals from which the best is selected as a parent.
        mutations: The expected number of genes that are resampled in a mutant.
    """

    def __init__(self, problem: Problem, popsize: int = 200, tournament_size: int = 3, mutations: float = 3) -> None:
        SearchAlgorithm.__init__(self, problem)
        self.tournament_size = check_number("tournament_size", tournament_size, 1, 1000, int)
        self.mutations = check_number("mutations", mutations, 0, 10**6, float)
        self._population = problem.generate_batch(popsize)
        SinglePopulationAlgorithmMixin.__init__(self)

    @property
    def population(self) -> SolutionBatch:
        return self._population

    def _step(self) -> None:
        if self.step_count:
            genomes = self._population.access_values(keep_evals=True)
            ranked_genomes = genomes[self._population.argsort()]
            self._population.set_values(self.create_offspring(ranked_genomes))
        self.problem.evaluate(self._population)

    def create_offspring(self, ranked_genomes: torch.Tensor) -> torch.Tensor:
        """Return the generation after `ranked_genomes`, which are sorted best first."""
        population_size, gene_count = ranked_genomes.shape
        generator = self.problem.generator
        survivor_count = population_size // 2
        pair_count = population_size // 8
        mutant_count = population_size - survivor_count - 2 * pair_count

        def select_by_tournament(count: int) -> torch.Tensor:
            ranks = torch.randint(population_size, (count, self.tournament_size), generator=generator)
            return ranked_genomes[ranks.amin(1)]

        first_parents = select_by_tournament(pair_count)
        second_parents = select_by_tournament(pair_count)
        crossover_points = torch.randint(1, max(gene_count, 2), (pair_count, 1), generator=generator)
        is_before_point = torch.arange(gene_count) < crossover_points
        first_children = torch.where(is_before_point, first_parents, second_parents)
        second_children = torch.where(is_before_point, second_parents, first_parents)

        originals = select_by_tournament(mutant_count)
        is_mutated = torch.rand(originals.shape, generator=generator) < self.mutations / gene_count
        random_genes = torch.empty_like(originals).uniform_(-1, 1, generator=generator)
        mutants = torch.where(is_mutated, random_genes, originals)
        return torch.cat([ranked_genomes[:survivor_count], first_children, second_children, mutants])
