"""spark-submit jobs/privacy.py --corpus PATH --generations FILE --model MODEL --out DIR"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["privacy", *sys.argv[1:]])
