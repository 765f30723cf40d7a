"""The public analysis functions. Each loads its agent, runs an analysis, and renders the result as `Findings`."""
