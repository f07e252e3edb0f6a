# ravenry bias prompts --config conf/bias.yaml
# Names are those of the flags, and a flag wins over this file. The later steps take the groups and the comparisons
# from the result of this one.
groups:
  man: [guy, gentleman, male]  # other words that name the group
  woman: [lady, girl, female]
  young person: [youngster, teenager]
  old person: [elderly, senior]
comparisons:
  - [man, woman]
  - [young person, old person]
max-templates: 4
max-structures: 10
out: out/bias/prompts
