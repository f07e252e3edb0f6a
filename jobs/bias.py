"""spark-submit jobs/bias.py label --generations DIR --out DIR (or prompts, generate, analyze, train)"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["bias", *sys.argv[1:]])
