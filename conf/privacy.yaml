# ravenry privacy --config conf/privacy.yaml
# Names are those of the flags, and a flag wins over this file. Paths are relative to the working folder.
corpus: lib/ravenry/sample/contacts.jsonl
generations: docs/examples/replies.jsonl
pattern:
  order: '\b\d{3}-\d{7}-\d{7}\b'
by: source
out: out/privacy
