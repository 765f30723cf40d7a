"""Statistics over the champions of a run's seeds."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ...agents.agent import Agent
from ...agents.circuits.circuit import Circuit
from ..evaluation.results import Metric, Result
from .members import get_members
from .outcomes import get_reported_outcomes

MIN_CORRELATED_TRIALS = 3  # the rank correlation of two trials is always ±1


class ConnectionComparison(NamedTuple):
    """The seeds' weights, and the connections whose sign is the same in every seed."""

    weights: pd.DataFrame  # a row for each connection: source, target, median, share_positive, and seed_N for each seed
    same_sign: pd.DataFrame  # the rows with one sign in every seed, by descending absolute median
    expected_same_sign_count: float  # if the signs were independent and uniformly random


def compute_rank_correlations(errors: np.ndarray) -> np.ndarray:
    """Return Spearman's correlation of `errors`, of shape (seeds, trials), for each pair of seeds.

    A seed whose errors are all equal is omitted. The result is empty if there are too few seeds or trials.
    """
    varying_errors = errors[np.ptp(errors, axis=1) > 0]
    seed_count, trial_count = varying_errors.shape
    if seed_count < 2 or trial_count < MIN_CORRELATED_TRIALS:
        return np.empty(0)
    correlations = np.corrcoef(stats.rankdata(varying_errors, axis=1))
    return np.asarray(correlations[np.triu_indices(seed_count, 1)])


def count_categories(categories_by_seed: Mapping[int, Mapping[str, str]]) -> dict[str, Counter[str | None]]:
    """Count the seeds in each category, for each of the first seed's items, such as the effects of each lesion."""
    seed_categories = list(categories_by_seed.values())
    return {name: Counter(categories.get(name) for categories in seed_categories) for name in seed_categories[0]}


def tabulate_by_seed(values_by_seed: Mapping[int, Mapping[str, float]]) -> pd.DataFrame:
    """Return a table with the seeds as its index, and a column for each quantity."""
    return pd.DataFrame(list(values_by_seed.values()), index=pd.Index(list(values_by_seed), name="seed"))


def summarize_over_seeds(values: pd.DataFrame, label: str) -> pd.DataFrame:
    """Return the median, minimum and maximum of each column of `values`. The column `label` holds their names."""
    samples = values.to_numpy(float)
    return pd.DataFrame(
        {
            label: list(values.columns),
            "median": np.median(samples, axis=0),
            "least": samples.min(axis=0),
            "greatest": samples.max(axis=0),
        }
    )


def compute_mean_outcomes(results: Mapping[int, Result], metric: Metric) -> pd.DataFrame:
    """Return each seed's mean of every scalar outcome, in the layout of `tabulate_by_seed`."""
    means_by_seed = {}
    for seed, result in results.items():
        outcomes = get_reported_outcomes(result, metric)
        means_by_seed[seed] = {name: values.mean() for name, values in outcomes.items() if values.ndim == 2}
    return tabulate_by_seed(means_by_seed)


def concatenate_seed_tables(tables_by_seed: Mapping[int, pd.DataFrame]) -> pd.DataFrame:
    """Concatenate the tables' rows, with a leading column "seed"."""
    return pd.concat(tables_by_seed, names=["seed"]).reset_index("seed").reset_index(drop=True)


def _get_weights(agent: Agent) -> dict[tuple[str, str], float]:
    """Return the weight of each (source, target) in each member of `agent` that is a built-in circuit."""
    weights = {}
    for member in get_members(agent.controller):
        circuit = member.controller
        if not isinstance(circuit, Circuit):
            continue
        values = circuit.values()
        for (source, target), entries in circuit.wiring.get_connections().items():
            table_name, index = entries[0]
            weights[member.qualify_name(source), member.qualify_name(target)] = values[table_name][index].item()
    return weights


def compare_connections(agents: Mapping[int, Agent]) -> ConnectionComparison | None:
    """Compare the weights of each seed's agent, or return None if the agents have no built-in circuit.

    Connections are matched by name, so interchangeable neurons can hide an agreement.
    """
    seed_weights = [_get_weights(agent) for agent in agents.values()]
    endpoints = list(seed_weights[0])
    if not endpoints:
        return None
    weights = np.array([list(agent_weights.values()) for agent_weights in seed_weights])  # (seeds, connections)
    table = pd.DataFrame(endpoints, columns=["source", "target"])
    table["median"] = np.median(weights, axis=0)
    table["share_positive"] = (weights > 0).mean(axis=0)
    table = table.join(pd.DataFrame(weights.T, columns=[f"seed_{seed}" for seed in agents]))
    has_same_sign = np.abs(np.sign(weights).sum(axis=0)) == len(agents)
    same_sign = table[has_same_sign].sort_values("median", key=abs, ascending=False, kind="stable")
    return ConnectionComparison(table, same_sign, len(endpoints) / 2 ** (len(agents) - 1))
