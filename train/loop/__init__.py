"""The training loop of one seed, and the driver that advances one search or many."""
