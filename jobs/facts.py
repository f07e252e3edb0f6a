"""spark-submit jobs/facts.py questions --kg DIR --layout trex --out DIR (or extract, answer, grade, analyze)"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["facts", *sys.argv[1:]])
