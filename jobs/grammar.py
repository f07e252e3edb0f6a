"""spark-submit jobs/grammar.py score --pairs PATH --model MODEL --out DIR (or vocab, words, make)"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["grammar", *sys.argv[1:]])
