# ravenry facts questions --config conf/facts.yaml
# Names are those of the flags, and a flag wins over this file. Paths are relative to the working folder.
kg: lib/ravenry/sample/facts
layout: table
generator: template
seed: 0
out: out/facts-questions
