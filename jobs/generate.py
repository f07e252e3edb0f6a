"""spark-submit jobs/generate.py --model MODEL --prompts FILE --out DIR"""

import sys

from ravenry.cli import main

if __name__ == "__main__":
    main(["generate", *sys.argv[1:]])
