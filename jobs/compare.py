"""spark-submit jobs/compare.py RESULT RESULT --out DIR"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["compare", *sys.argv[1:]])
