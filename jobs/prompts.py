"""spark-submit jobs/prompts.py --source PATH --out DIR"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["prompts", *sys.argv[1:]])
