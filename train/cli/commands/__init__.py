"""A module for each command, with `add_parser`, which declares its flags, and `run_command`, which executes it.

Building the parser imports all of these modules. So that `--help` is quick, they call the public functions through
`mincog`, which loads them lazily, and import anything else that needs torch, llvmlite or Matplotlib inside functions.
"""
