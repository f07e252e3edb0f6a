# ravenry grammar make --out out/pairs
# ravenry grammar score --config conf/grammar.yaml
# Names are those of the flags, and a flag wins over this file. Paths are relative to the working folder.
pairs: out/pairs
model:
  distilgpt2: hf:distilbert/distilgpt2
sample: 100
out: out/grammar
