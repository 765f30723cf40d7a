"""GAucsd 1.4 (Schraudolph & Grefenstette), with the settings of Gallagher & Beer (1999).

It has no crossover, and uses dynamic parameter encoding: each gene is a Gray code within a range that halves ("zooms")
as the population converges.
"""

import math

import torch

from ...envs.checks import check_number
from .evotorch_compat import Problem, SearchAlgorithm, SinglePopulationAlgorithmMixin, SolutionBatch

BITS_PER_GENE = 4
LEVEL_COUNT = 2**BITS_PER_GENE
SIGMA_SCALING = 2.0  # standard deviations above the mean error at which the chance of selection is 0
ZOOM_TIME_CONSTANT = 50  # generations over which the occupancy counts are smoothed
ZOOM_THRESHOLD = 0.08  # a range zooms to a half that holds all but this fraction of the population


def decode_gray(bits: torch.Tensor) -> torch.Tensor:
    """Return the integers whose reflected Gray codes are on the last axis of `bits`, most significant bit first."""
    binary_digits = bits.cumsum(-1) % 2
    place_values = 2 ** torch.arange(bits.shape[-1]).flip(0)
    return (binary_digits * place_values).sum(-1)


def encode_gray(levels: torch.Tensor) -> torch.Tensor:
    """Return the reflected Gray codes of `levels`, on a new last axis."""
    return _unpack_bits(levels ^ (levels >> 1), BITS_PER_GENE).bool()


def _unpack_bits(integers: torch.Tensor, bit_count: int) -> torch.Tensor:
    """Return the last `bit_count` binary digits of `integers` on a new last axis, most significant first."""
    shifts = torch.arange(bit_count).flip(0)
    return (integers[..., None] >> shifts) & 1


class GAucsd(SearchAlgorithm, SinglePopulationAlgorithmMixin):  # type: ignore[misc]
    """The attributes' names are keys in checkpoints.

    Attributes:
        mutation_rate: The probability that a bit flips.
        dither: The fraction of a level's width within which its value is sampled.
        bits: The Gray codes, with shape (individuals, genes, BITS_PER_GENE).
        low: The lower end of each gene's range.
        width: The width of each gene's range.
        counts: For each gene, the smoothed numbers of individuals outside the lower half and outside the middle half.
    """

    def __init__(self, problem: Problem, popsize: int = 100, mutation_rate: float = 0.01, dither: float = 1) -> None:
        SearchAlgorithm.__init__(self, problem)
        self.mutation_rate = check_number("mutation_rate", mutation_rate, 0, 1, float)
        self.dither = check_number("dither", dither, 0, 1, float)
        self._population = problem.generate_batch(popsize)
        gene_count = problem.solution_length
        self.low = torch.full((gene_count,), -1.0).double()
        self.width = torch.full((gene_count,), 2.0).double()
        self.counts = torch.full((2, gene_count), popsize / 2).double()
        self.bits = self._sample_initial_bits(popsize, gene_count)
        if problem.config.initial_genome is not None:
            levels = (self._population.access_values() - self.low) / self.width * LEVEL_COUNT
            self.bits = encode_gray(levels.long().clamp(max=LEVEL_COUNT - 1))
        SinglePopulationAlgorithmMixin.__init__(self)

    @property
    def population(self) -> SolutionBatch:
        return self._population

    def _sample_uniform(self, *shape: int) -> torch.Tensor:
        return torch.rand(shape, generator=self.problem.generator, dtype=torch.float64)

    def _step(self) -> None:
        if self.step_count:
            self.bits = self.create_offspring(self._population.access_evals(0))
            self.zoom_ranges()
        self._population.set_values(self.sample_genomes())
        self.problem.evaluate(self._population)

    def _sample_initial_bits(self, population_size: int, gene_count: int) -> torch.Tensor:
        """The first 2^n individuals hold every pattern of each block of n bits. The others are random."""
        bit_count = gene_count * BITS_PER_GENE
        block_size = population_size.bit_length() - 1
        pattern_count = 2**block_size
        offsets = (self._sample_uniform(math.ceil(bit_count / block_size)) * pattern_count).long()
        patterns = (offsets + torch.arange(pattern_count)[:, None]) % pattern_count
        bits = self._sample_uniform(population_size, bit_count) < 0.5
        bits[:pattern_count] = _unpack_bits(patterns, block_size).flatten(1)[:, :bit_count]
        return bits.reshape(population_size, gene_count, BITS_PER_GENE)

    def sample_genomes(self) -> torch.Tensor:
        """Decode `bits`. Each value is sampled from the middle `dither` of its level, anew at every evaluation."""
        levels = decode_gray(self.bits)
        offsets = self.dither * self._sample_uniform(*levels.shape) + (1 - self.dither) / 2
        return torch.as_tensor(self.low + (levels + offsets) * self.width / LEVEL_COUNT)

    def select_parents(self, errors: torch.Tensor) -> torch.Tensor:
        """Return indices in random order, by Baker's stochastic universal sampling on sigma-scaled `errors`."""
        population_size = len(errors)
        weights = (errors.mean() + SIGMA_SCALING * errors.std() - errors).clamp(min=0)
        if not weights.any():
            weights = torch.ones_like(weights)
        boundaries = weights.cumsum(0)
        pointers = (self._sample_uniform(1) + torch.arange(population_size)) * boundaries[-1] / population_size
        parent_indices = torch.searchsorted(boundaries[:-1], pointers, right=True)
        permutation = self._sample_uniform(population_size).argsort()
        return parent_indices[permutation]

    def create_offspring(self, errors: torch.Tensor) -> torch.Tensor:
        """Return the next generation's bits: mutated parents, among which the best individual survives intact."""
        parents = self.bits[self.select_parents(errors)]
        is_flipped = self._sample_uniform(*self.bits.shape) < self.mutation_rate
        children: torch.Tensor = parents ^ is_flipped
        elite = self.bits[errors.argmin()]
        is_elite = (children == elite).flatten(1).all(1)
        if not is_elite.any():
            children[-1] = elite
        return children

    def zoom_ranges(self) -> None:
        """Shrink each range to its lower, middle or upper half, if the population has left the rest of it."""
        population_size = len(self.bits)
        # In a Gray code, the first bit is set in the upper half, and the second in the middle half.
        first, second, third, fourth = self.bits.unbind(-1)
        current_counts = torch.stack([first, ~second]).sum(1).double()
        self.counts = self.counts * (1 - 1 / ZOOM_TIME_CONSTANT) + current_counts / ZOOM_TIME_CONSTANT
        outside_lower, outside_middle = self.counts
        outside_upper = population_size + 1 - outside_lower
        threshold = ZOOM_THRESHOLD * population_size
        to_middle = (outside_middle < threshold) & (outside_middle < torch.minimum(outside_lower, outside_upper))
        to_lower = (outside_lower < threshold) & ~to_middle
        to_upper = (outside_upper < threshold) & ~to_middle
        is_zoomed = to_lower | to_middle | to_upper

        # The same values in the halved range, with a random least significant bit.
        recoded_bits = [
            torch.where(to_middle, first, second ^ to_upper),
            third ^ to_middle,
            fourth,
            self._sample_uniform(*first.shape) < 0.5,
        ]
        self.bits = torch.where(is_zoomed[:, None], torch.stack(recoded_bits, -1), self.bits)
        self.low = self.low + self.width * (to_upper / 2 + to_middle / 4)
        self.width = torch.where(is_zoomed, self.width / 2, self.width)
        self.counts[:, is_zoomed] = population_size / 2
