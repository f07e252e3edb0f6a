"""spark-submit jobs/index.py --corpus PATH --out DIR"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["index", *sys.argv[1:]])
