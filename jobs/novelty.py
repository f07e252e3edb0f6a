"""spark-submit jobs/novelty.py --corpus PATH --generations FILE --out DIR"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["novelty", *sys.argv[1:]])
