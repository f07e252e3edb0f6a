"""spark-submit jobs/books.py match --books DIR --outputs DIR --out DIR (or query, score, windows)"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["books", *sys.argv[1:]])
