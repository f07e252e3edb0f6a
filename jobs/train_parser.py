"""spark-submit jobs/train_parser.py --treebank FILE --out DIR (it trains on the driver)"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["train-parser", *sys.argv[1:]])
