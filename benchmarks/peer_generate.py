"""The plain way to generate: a transformers loop over prompts, on all cores. Arguments: MODEL PROMPTS TOKENS TOP_K."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


def main(name: str, prompts: str, tokens: str, top_k: str) -> None:
    tokenizer: Any = AutoTokenizer.from_pretrained(name)
    model: Any = AutoModelForCausalLM.from_pretrained(name)
    torch.manual_seed(0)
    start, characters = time.perf_counter(), 0
    for prompt in Path(prompts).read_text().splitlines():
        ids = model.generate(
            **tokenizer(prompt, return_tensors="pt"),
            min_new_tokens=int(tokens),
            max_new_tokens=int(tokens),
            do_sample=True,
            top_k=int(top_k),
            pad_token_id=tokenizer.eos_token_id,
        )
        characters += len(tokenizer.decode(ids[0]))
    print(json.dumps({"loop_seconds": time.perf_counter() - start, "characters": characters}))


if __name__ == "__main__":
    main(*sys.argv[1:])
