corpus: sample:almanac.jsonl
models:
  candidate:               # --model gives it
audits:
  facts: {kg: sample:facts, layout: table, method: likelihood, types: multi_choices}
thresholds:
  facts.f1: {min: 0.5}
history: out/history
