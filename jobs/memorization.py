"""spark-submit jobs/memorization.py --corpus PATH --model MODEL --out DIR"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["memorization", *sys.argv[1:]])
