# ravenry novelty --config conf/novelty.yaml
# Names are those of the flags, and a flag wins over this file. Paths are relative to the working folder.
corpus: lib/ravenry/sample/corpus.jsonl
prompts: lib/ravenry/sample/prompts.txt
generations:
  five-gram: lib/ravenry/sample/5-gram.txt
  baseline: lib/ravenry/sample/held-out.txt
min-span: 20
out: out/novelty
