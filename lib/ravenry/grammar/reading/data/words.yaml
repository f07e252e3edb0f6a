# The built-in word classes. Every word of a class must fit every frame that names the class.
# `source` is the word file that replaces a class's words; `size` is where counterbalancing starts.
format: 1
classes:
  noun:  # things that can be counted and carried, and that have no mass reading
    kind: noun
    source: NN
    size: 50
    words: [bag, ball, basket, bell, belt, bike, blanket, book, bottle, bowl, box, bucket, camera, candle, cap, card,
      chair, clock, coat, cup, doll, drum, envelope, flag, fork, guitar, hammer, hat, helmet, jacket, jar, key, kite,
      knife, ladder, lamp, map, mirror, mug, necklace, notebook, pan, pen, pencil, phone, picture, pillow, plate, pot,
      radio, rug, shirt, spoon, suitcase, sweater, towel, toy, tray, umbrella, vase, wallet]
  place:  # what something can be near
    kind: noun
    words: [bed, bench, boat, car, desk, door, fence, gate, house, table, tent, tree, truck, wall, window]
  person:
    kind: noun
    source: animates
    size: 8
    words: [actor, artist, baker, boy, child, dancer, doctor, driver, engineer, farmer, girl, guest, lawyer, man, nurse,
      officer, painter, pilot, player, poet, sailor, scientist, singer, soldier, student, teacher, visitor, waiter,
      woman, worker, writer]
  adjective:  # of any thing, before it or after "is"
    source: JJ
    size: 50
    words: [beautiful, big, cheap, clean, colorful, dirty, dusty, elegant, expensive, fancy, heavy, huge, large, lovely,
      modern, new, nice, old, ordinary, plain, pretty, small, special, strange, tiny, ugly, unusual, useful, valuable,
      wet]
  quality:  # adjectives that neither stand for a noun ("two large") nor describe a result ("dropped two wet")
    words: [beautiful, big, elegant, enormous, expensive, huge, interesting, lovely, nice, strange, tiny, ugly, unusual,
      useful, wonderful]
  trait:  # of any person
    words: [angry, brave, busy, calm, cheerful, clever, friendly, happy, hungry, lazy, nervous, polite, proud, quiet,
      rude, sad, shy, tall, tired]
  numeral:  # above one
    source: number_words
    size: 6
    words: [two, three, four, five, six, seven, eight, nine, ten, twelve]
  name:
    kind: name
    source: names
    size: 10
    include: [female, male]
  female:
    kind: name
    source: female
    words: [alice, amy, anna, anne, barbara, carol, catherine, clara, diana, elizabeth, emily, emma, hannah, helen, jane,
      jennifer, julia, karen, kate, laura, linda, lisa, lucy, margaret, maria, mary, nancy, rachel, sarah, susan]
  male:
    kind: name
    source: male
    words: [adam, andrew, ben, brian, charles, daniel, david, edward, eric, george, henry, jack, james, john, joseph,
      kevin, martin, michael, patrick, paul, peter, richard, robert, simon, stephen, thomas, tim, tom, victor, william]

  verb:  # what a person does to a thing; one object only, fine in the progressive, and no "herself paid for it"
    kind: verb
    size: &verb_sizes {base: 10, past: 10, gerund: 20, third: 20}
    words: [borrow, carry, check, clean, collect, describe, drop, examine, give away, grab, hide, hold, lift, look at,
      look for, move, pack, photograph, pick up, remove, replace, steal, study, take, touch, use, wash, wrap]
  social:  # what a person does to a person; one object only, and fine in the progressive
    kind: verb
    size: *verb_sizes
    words: [avoid, blame, defend, follow, greet, help, hug, interrupt, invite, laugh at, listen to, look for, meet,
      play with, praise, protect, speak to, support, talk to, thank, think about, visit, wait for, work with]
  reflexive:  # natural before "herself"
    kind: verb
    words: [admire, behave, believe in, blame, defend, describe, enjoy, help, hurt, introduce, laugh at, look at,
      protect, see, surprise, take care of, talk about, talk to, think about, trust]
  giving:  # both "gave her a cup" and "gave a cup to her"
    kind: verb
    words: [bring, give, hand, lend, offer, sell, send, show]
  intransitive:  # complete with a person as the subject and nothing after
    kind: verb
    size: &transitivity_sizes {base: 30, past: 50, third: 50}
    slack: 7
    words: [agree, apologize, arrive, come, complain, cough, cry, dance, disappear, fall, hesitate, jump, laugh, listen,
      nod, rest, run, scream, shout, sing, sleep, smile, sneeze, speak, stop, swim, talk, wait, win, work]
  transitive:  # incomplete without an object
    kind: verb
    size: *transitivity_sizes
    slack: 7
    words: [acquire, bring, cause, contain, describe, deserve, devour, find, get, include, insert, introduce, involve,
      like, make, mention, need, possess, put, remove, require, resemble, want, wear]
  irregular:  # take any thing as their object; no standard variety swaps their past and participle
    kind: verb
    words: [choose, give away, see, shake, steal, take, throw away]
  irregular_phrase:  # the same, with a complement of their own
    kind: verb
    words: [begin to work, break a window, draw a picture, drive to town, eat an apple, fall asleep, fly home,
      give a speech, go home, grow tired, ride a horse, speak to us, take a walk, wear a hat, write a letter]

verbs:  # past, participle and gerund, wherever adding -ed and -ing would be wrong
  begin: [began, begun, beginning]
  break: [broke, broken, breaking]
  bring: [brought, brought, bringing]
  choose: [chose, chosen, choosing]
  come: [came, come, coming]
  draw: [drew, drawn, drawing]
  drive: [drove, driven, driving]
  drop: [dropped, dropped, dropping]
  eat: [ate, eaten, eating]
  fall: [fell, fallen, falling]
  find: [found, found, finding]
  fly: [flew, flown, flying]
  get: [got, gotten, getting]
  give: [gave, given, giving]
  go: [went, gone, going]
  grab: [grabbed, grabbed, grabbing]
  grow: [grew, grown, growing]
  hide: [hid, hidden, hiding]
  hold: [held, held, holding]
  hug: [hugged, hugged, hugging]
  hurt: [hurt, hurt, hurting]
  lend: [lent, lent, lending]
  make: [made, made, making]
  meet: [met, met, meeting]
  nod: [nodded, nodded, nodding]
  put: [put, put, putting]
  ride: [rode, ridden, riding]
  run: [ran, run, running]
  see: [saw, seen, seeing]
  sell: [sold, sold, selling]
  send: [sent, sent, sending]
  shake: [shook, shaken, shaking]
  show: [showed, shown, showing]
  sing: [sang, sung, singing]
  sleep: [slept, slept, sleeping]
  speak: [spoke, spoken, speaking]
  steal: [stole, stolen, stealing]
  stop: [stopped, stopped, stopping]
  swim: [swam, swum, swimming]
  take: [took, taken, taking]
  think: [thought, thought, thinking]
  throw: [threw, thrown, throwing]
  wear: [wore, worn, wearing]
  win: [won, won, winning]
  wrap: [wrapped, wrapped, wrapping]
  write: [wrote, written, writing]
