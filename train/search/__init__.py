"""Ask-and-tell optimizers. They know nothing of envs, and only this package imports EvoTorch."""
