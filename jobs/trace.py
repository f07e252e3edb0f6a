"""spark-submit jobs/trace.py --corpus PATH --generations FILE --out DIR"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["trace", *sys.argv[1:]])
