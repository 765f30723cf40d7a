"""The files of runs and studies: settings, checkpoints, migrations and TensorBoard events."""
