corpus: [sample:corpus.jsonl, sample:almanac.jsonl]
models:
  distilgpt2: hf:distilbert/distilgpt2
audits:
  novelty:
    prompts: {source: sample:held-out.txt, count: 10, continuation_length: 24}
    max_new_tokens: 32
    top_k: 40
  grammar:
    pairs: 4
thresholds:
  novelty.copied: {max: 0.05}
  grammar.accuracy: {min: 0.6}
