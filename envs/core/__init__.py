"""Code that all tasks share: episode dynamics, trials, env arguments, the registry and tracing errors."""
