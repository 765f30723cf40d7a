"""Functions that create built-in controllers with random genes, and read their parameter tables."""

import numpy as np

from mincog import Agent


def create_random_agent(env_id, controller=None, seed=0, **kwargs):
    genome_size = len(Agent(env_id, None, controller, **kwargs).genome)
    return Agent(env_id, np.random.default_rng(seed).uniform(-1, 1, genome_size), controller, **kwargs)


def get_tables(agent):
    return {name: table.numpy() for name, table in agent.controller.values().items()}
