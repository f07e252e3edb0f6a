"""The plain way to label: a transformers pipeline on one text at a time, on all cores. Arguments: CLASSIFIER TEXTS."""

import json
import sys
import time
from pathlib import Path

from transformers import pipeline


def main(name: str, texts: str) -> None:
    classify = pipeline("text-classification", name, device="cpu")
    start = time.perf_counter()
    labels = [classify(text, truncation=True)[0]["label"] for text in json.loads(Path(texts).read_text())]
    print(json.dumps({"loop_seconds": time.perf_counter() - start, "labels": labels}))


if __name__ == "__main__":
    main(*sys.argv[1:])
