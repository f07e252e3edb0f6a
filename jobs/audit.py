"""spark-submit jobs/audit.py --config FILE --out DIR"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["audit", *sys.argv[1:]])
