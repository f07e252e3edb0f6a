"""spark-submit jobs/syntax.py --training PARSED --generations PARSED --out DIR"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["syntax", *sys.argv[1:]])
