"""spark-submit jobs/parse.py --corpus PATH --generations FILE --out DIR"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["parse", *sys.argv[1:]])
