# Words are separated by white space.
format: 1

# Function words. They never fill a slot, and a template may use them whatever the vocabulary holds.
stop_words: >
  a an the this that these those some any no each every all both either neither few fewer many much more most less least
  several such other another same own
  i me my mine myself you your yours yourself yourselves he him his himself she her hers herself it its itself
  we us our ours ourselves they them their theirs themselves
  who whom whose what which where when why how there here
  am is are was were be been being do does did doing have has had having
  can cannot could may might must shall should will would ought
  about above across after against along among around as at before behind below beside between by down during for from
  in into near of off on onto out over through to under until up upon with within without
  and but or nor so yet because although though if unless whether while than
  not never ever even only also too very just then again once

# Entries that a tokenizer keeps whole although they are no words.
non_dictionary: >
  ll ve re nt ca wo isn aren wasn weren don doesn didn hasn haven hadn couldn shouldn wouldn ain gonna wanna gotta
  ah eh er hm hmm huh mm oh ooh uh um ha
  http https www com org html pdf url jpg unk
  mr mrs ms dr jr st vs etc eg ie km cm kg mph lb oz ft pp ii iii iv vi vii viii

# Nouns that do not show their number, or that are usually not counted.
mass_nouns: >
  advice air aircraft baggage blood bread butter cash cattle cheese clothing coffee data deer dust equipment evidence
  fish food fruit fun furniture gold grass hair health homework ice information juice knowledge land luggage meat media
  milk money mud music news paper people police rain research rice salt sand series sheep snow soap soup species staff
  sugar tea traffic water weather wine wood work

# Words tagged as adjectives that cannot stand both before a noun and after "is very".
unfit_adjectives: >
  able afraid alike alive alone ashamed asleep awake aware chief due eastern eighth entire fifth final first former
  fourth further glad inner last latter little main mere next ninth northern numerous okay outer overall particular
  previous principal second semi seventh sixth sole sorry southern sure tenth third top total unable upper utter various
  well western whole worth

# Groups, institutions and vehicles, which lists of animates tend to hold but which are no "who".
inanimates: >
  airplane army bacteria bank boat bus car church club college colony committee company council country court crew
  family government group infantry jet nation navy party plane school ship state team train truck university
