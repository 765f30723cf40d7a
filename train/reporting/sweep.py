"""`mincog.sweep`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...envs.core.trials import Trials
from ..analysis.scoring import PolicySource, resolve_agent, warn_if_seed_ignored
from ..analysis.sweep import Sweep, create_grid, tabulate_seed_sweeps, tabulate_sweep
from ..plotting.sweep import plot_sweep
from ..plotting.tables import describe_engines
from ..storage.loading import load_ensemble
from .findings import Findings

MAX_PRINTED_ROWS = 50  # a longer table is returned and saved, but not printed


def sweep(
    policy: PolicySource,
    argument: str | Mapping[str, Sequence[Any]],
    values: Sequence[Any] = (),
    out: str | Path | None = None,
    env: str | None = None,
    trials: Trials | None = None,
    seed: int = 0,
    outcome: str | None = None,
    **options: Any,
) -> Findings:
    """Measure an outcome at each value of an env argument or a trial option, or at each combination of two.

    A sweep of numbers needs only one compilation.

    Args:
        policy: An agent, a source of one, a function or a model, as for `score`.
        argument: The name of an env argument or a trial option, or a dict of the values of one or two such names.
            A point's coordinates are named as in `source_x`.
        values: The values of `argument`, if that is a name.
        out: The output directory for the table and figure. With None, nothing is written.
        env: The env's id, as for `score`.
        trials: The trials, which supply every option that is not swept. The default is the test trials for a single
            env argument, and otherwise 32 random trials.
        seed: The seed for random trials, and for the options that a trial does not specify.
        outcome: The outcome to measure. The default is the error, which is combined over the trials as by `score`,
            or in a third-party env the return. Any other outcome is averaged.
        **options: Env arguments, and `batched`, `lesions`, `lesions_start` and `interventions`, as for `score`.

    Returns:
        A table and a figure, both named "sweep-NAME" or "sweep-NAME-NAME". The figure is a curve for one name, and a
        heat map for two. With several seeds, both show the median over the seeds.

    Raises:
        InputError: If a name, a value or `outcome` is invalid, there are not one or two names, or there are no values,
            over 100,000 combinations of values, or too many episodes.
    """
    grid = create_grid({argument: values} if isinstance(argument, str) else argument)
    ensemble = load_ensemble(policy, env=env)
    policies = list(ensemble.agents.values()) if ensemble else [resolve_agent(policy, env) or policy]
    results = []
    for seed_policy in policies:
        policy_sweep = Sweep(seed_policy, grid, env=env, trials=trials, seed=seed, outcome=outcome, options=options)
        results.append(policy_sweep.run())
    warn_if_seed_ignored(policy_sweep.trials, seed)

    if ensemble:
        printed_table = tabulate_seed_sweeps(grid, results)
        results_by_seed = zip(ensemble.agents, results, strict=True)
        table = printed_table.assign(**{f"seed_{run_seed}": result.aggregates for run_seed, result in results_by_seed})
    else:
        table = printed_table = tabulate_sweep(grid, results[0])
    name = "-".join(["sweep", *grid])
    findings = Findings(tables={name: table}, figures={name: plot_sweep(grid, results)})
    if len(printed_table) <= MAX_PRINTED_ROWS:
        findings.summary.append(printed_table)
    findings.summary += describe_engines(*results[0].engines)
    return findings.save(out)
