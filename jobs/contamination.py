"""spark-submit jobs/contamination.py --corpus PATH --benchmark FILE --out DIR"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["contamination", *sys.argv[1:]])
