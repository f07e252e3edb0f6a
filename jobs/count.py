"""spark-submit jobs/count.py --index DIR --json PHRASE..."""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["count", *sys.argv[1:]])
