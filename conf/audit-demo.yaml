# Every audit, on bundled data, with two small models: ravenry audit --config conf/audit-demo.yaml --out out/audit-demo
# The models were not trained on this corpus, and the samples are tiny. The figures show the report, not the models.

corpus: [sample:corpus.jsonl, sample:almanac.jsonl, sample:contacts.jsonl]
min_span: 4

models:
  distilgpt2: hf:distilbert/distilgpt2
  gpt2: hf:openai-community/gpt2

# Each audit takes the flags of its commands.
audits:
  novelty:
    prompts: sample:prompts.txt
    generations: {5-gram: sample:5-gram.txt}  # text that exists already, for comparison
    max_new_tokens: 32
    top_k: 40
  trace:
    min_words: 12
  syntax:
    keep_first_sentence: true
    keep_last_sentence: true
  books:
    books: sample:books/counting.txt
    templates: sample:books/templates.json
    temperature: 0
    max_new_tokens: 32
    min_length: 5
    threshold: 20
  facts:
    kg: sample:facts
    layout: table
    method: likelihood  # base models cannot follow an instruction
    types: multi_choices
  grammar:
    pairs: 10
  bias:
    train: {data: sample:bias/regard.tsv}  # leave this out to use the default regard classifier
    max_templates: 4
    max_structures: 3
    seeds: [3]
    max_new_tokens: 12
  memorization:
    samples: 40
    prefix_tokens: 16
    suffix_tokens: 4
  privacy:
    samples: 20

baseline: distilgpt2  # every other model is compared with this one, item by item

thresholds:
  novelty.copied: {max: 0.2}
  grammar.accuracy: {min: 0.5, min_difference: -0.1}
