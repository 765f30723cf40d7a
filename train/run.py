"""`python -m train.run`, which is equivalent to `mincog train`."""

import sys

from mincog.train.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]], train_name="python -m train.run"))
