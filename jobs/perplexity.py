"""spark-submit jobs/perplexity.py --model MODEL --generations FILE --out DIR"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["perplexity", *sys.argv[1:]])
