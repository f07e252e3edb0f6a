# The built-in paradigms. method/patterns.py explains the notation:
#   [good|bad]  the contrast      {noun.plural}  a word of a class      {noun2}  another word of it
#   {in/near}   one of these      {a}            a or an                $name    set by a feature's value
format: 1
paradigms:
  agreement_determiner_noun-between_neighbors:
    contrast: A noun's number matches the demonstrative next to it.
    features:
      number: &number
        singular: {right: singular, wrong: plural, this: "{this/that}", is: "{is/was}", does: does}
        plural: {right: plural, wrong: singular, this: "{these/those}", is: "{are/were}", does: do}
    templates:
      object: "{name} {verb.past} $this [{noun.$right}|{noun.$wrong}] ."
      subject: "$this [{noun.$right}|{noun.$wrong}] {looked/seemed} {adjective} ."
      question: "did {name} {social.base} $this [{person.$right}|{person.$wrong}] ?"

  agreement_determiner_noun-across_1_adjective:
    contrast: A noun's number matches its demonstrative, across an adjective.
    features:
      number: *number
    templates:
      object: "{name} {verb.past} $this {adjective} [{noun.$right}|{noun.$wrong}] ."
      subject: "$this {adjective} [{noun.$right}|{noun.$wrong}] {belonged to/came from} {name} ."
      question: "did {name} {social.base} $this {trait} [{person.$right}|{person.$wrong}] ?"

  agreement_subject_verb-across_prepositional_phrase:
    contrast: The subject matches the copula, despite a noun between them.
    features:
      number: *number
      attractor: &attractor
        same number: {between: $right}
        other number: {between: $wrong}
    templates:
      thing: "the [{noun.$right}|{noun.$wrong}] {near/behind/by} the {place.$between} $is {adjective} ."
      person: "the [{person.$right}|{person.$wrong}] with the {noun.$between} $is {trait} ."

  agreement_subject_verb-across_relative_clause:
    contrast: The subject matches the copula, across a relative clause.
    features:
      number: *number
      attractor: *attractor
    templates:
      object_relative: "the [{noun.$right}|{noun.$wrong}] that the {person.$between} {verb.past} $is {adjective} ."
      subject_relative: "the [{person.$right}|{person.$wrong}] who {verb.past} the {noun.$between} $is {trait} ."

  agreement_subject_verb-in_question_with_aux:
    contrast: The subject matches a fronted "do" or "does".
    features:
      number: *number
    templates:
      yes_no: "$does the [{person.$right}|{person.$wrong}] {like/want/need/have} the {noun} ?"
      where: "where $does the {adjective} [{noun.$right}|{noun.$wrong}] {go/belong/come from} ?"
      why: "why $does the [{person.$right}|{person.$wrong}] {look/seem} so {trait} ?"

  agreement_subject_verb-in_simple_question:
    contrast: The subject matches a fronted copula.
    features:
      number: *number
    templates:
      where: "where $is {the/my/your/our} [{noun.$right}|{noun.$wrong}] ?"
      yes_no: "$is the [{noun.$right}|{noun.$wrong}] {really/very} {adjective} ?"
      place: "$is the [{noun.$right}|{noun.$wrong}] {near/behind/by} the {place} ?"
      why: "why $is the [{person.$right}|{person.$wrong}] so {trait} ?"

  anaphor_agreement-pronoun_gender:
    contrast: A reflexive matches its subject's gender.
    features:
      gender: &gender
        feminine: {name: "{female}", noun: "{woman/girl/lady/queen/mother}", self: herself, other: himself}
        masculine: {name: "{male}", noun: "{man/boy/gentleman/king/father}", self: himself, other: herself}
    templates:
      object: "$name {reflexive.past} [$self|$other] ."
      question: "{did/will/would} $name {reflexive.base} [$self|$other] ?"
      recipient: "$name {bought/got/found} [$self|$other] {a} {noun} ."
      common_noun: "the $noun {verb.past} the {noun} by [$self|$other] ."

  argument_structure-dropped_argument:
    contrast: An argument that the verb needs is there, or its words are an adjunct or part of the subject.
    templates:
      object: "the {person} {brought/found/needed/wanted} [the {noun}|{after/before/at} {lunch/dinner/school}] ."
      place: "the {trait} {person} {put/placed} the {noun} [{near/behind/by} the {place}|{in/during} the {morning/evening}] ."
      second_object: "the {trait} {person} {gave/handed} {me/us} [{a} {noun}|{after/before/at} {lunch/dinner/school}] ."
      conjunct: "the {trait} {person} [{thanked/described/mentioned/admired} {name}|and {name} {thanked/described/mentioned/admired}] ."

  argument_structure-swapped_arguments:
    contrast: A subject pronoun comes first, or last.
    features:
      number: &pronoun
        singular: {pronoun: "{i/he/she}"}
        plural: {pronoun: "{we/they}"}
    templates:
      double_object: "[$pronoun {giving.past} the {person} {a} {noun}|the {person} {giving.past} {a} {noun} $pronoun] ."
      modal: "[$pronoun {will/could/should} {giving.base} the {person} {a} {noun}|the {person} {will/could/should} {giving.base} {a} {noun} $pronoun] ."

  argument_structure-transitive:
    contrast: A verb with no object is intransitive, or needs one.
    templates:
      past_name: "{name} {finally/then/suddenly} [{intransitive.past}|{transitive.past}] ."
      past_noun: "{the/that/this/one/our} {trait} {person} [{intransitive.past}|{transitive.past}] ."
      present: "{the/that/this/my/our/your/their} {person} {often/never/always/usually/sometimes} [{intransitive.third}|{transitive.third}] ."
      question: "{did/does/will/would/should/can/could} {the/that/this/my/our/your/their} {person} [{intransitive.base}|{transitive.base}] ?"

  binding-principle_a:
    contrast: A reflexive is the subject of a gerund, not of a finite verb.
    features:
      gender: *gender
      tense:
        past: {finite: past, imagined: "{imagined/pictured/thought about}"}
        present: {finite: third, imagined: "{imagines/pictures/thinks about}"}
    templates:
      thing: "$name $imagined $self [{verb.gerund}|{verb.$finite}] the {noun} ."
      person: "$name $imagined $self [{social.gerund}|{social.$finite}] the {person} ."

  case-subjective_pronoun:
    contrast: A nominative pronoun is the subject, or an object.
    features:
      number: *pronoun
    templates:
      recipient: "[$pronoun|the {person}] {giving.past} [the {person}|$pronoun] {a} {noun} ."
      preposition: "[$pronoun|the {person}] {giving.past} {a} {noun} to [the {person}|$pronoun] ."

  ellipsis-n_bar:
    contrast: An adjective stands in the first conjunct, or is stranded where the second has lost its noun.
    features:
      number:
        singular: {first: one, form: singular}
        plural: {first: "{numeral2}", form: plural}
    templates:
      numeral: "{name} {has/owns/lost/dropped/took} $first [{quality}|] {noun.$form} and {name2} {has/owns/lost/dropped/took} {numeral} [|{quality}] ."
      quantifier: "the {person} {has/owns/lost/dropped/took} $first [{quality}|] {noun.$form} but {name} {has/owns/lost/dropped/took} {several/many/a few} [|{quality}] ."

  filler-gap-wh_question_object:
    contrast: A clause has a gap for its object, or a wh-word and no gap.
    templates:
      thing: "{name} {saw/noticed/remembered/described} [the {noun} that|what] the {person} {verb.past} [|the {noun}] ."
      modal: "{name} {saw/noticed/remembered/described} [the {noun} that|what] the {person} {would/should} {verb.base} [|the {noun}] ."
      person: "{name} {saw/noticed/remembered/forgot} [the {person} that|who] the {person2} {social.past} [|the {person}] ."

  filler-gap-wh_question_subject:
    contrast: A clause has a gap for its subject, or a wh-word and no gap.
    features:
      number:
        singular: {form: singular, was: was}
        plural: {form: plural, was: were}
    templates:
      past: "{name} {saw/noticed/remembered/forgot} [|who] the {person.$form} [that|] {social.past} the {person2} ."
      modal: "{name} {knew/remembered/forgot} [|who] the {person.$form} [that|] {would/should/could} {social.base} the {person2} ."
      progressive: "{name} {saw/noticed/remembered/forgot} [|who] the {person.$form} [that|] $was {social.gerund} the {person2.plural} ."

  irregular-verb:
    contrast: An irregular verb is in the past tense when alone, and a participle after "had".
    features:
      tense:
        past: {had: "", right: past, wrong: participle}
        perfect: {had: had, right: participle, wrong: past}
    templates:
      object: "{name} $had [{irregular.$right}|{irregular.$wrong}] the {noun} ."
      phrase: "{name} $had [{irregular_phrase.$right}|{irregular_phrase.$wrong}] {that day/that morning/after lunch/the day before} ."
      common_noun: "the {trait} {person} $had [{irregular_phrase.$right}|{irregular_phrase.$wrong}] ."

  island-effects-adjunct_island:
    contrast: A wh-word is extracted from the main clause, or from an adjunct.
    templates:
      who: "who {did/will/should} {name} {social.base} [|the {person}] {before/after/while} {social2.gerund} [the {person}|] ?"
      what: "what {did/will/should} {name} {verb.base} [|the {noun}] {before/after/while} {verb2.gerund} [the {noun}|] ?"

  island-effects-coordinate_structure_constraint:
    contrast: A coordinated subject is whole, or split around the verb.
    templates:
      who: "who {did/will/should} {name} [and the {person}|] {social.base} [|and the {person}] ?"
      what: "what {did/will/should} {name} [and the {person}|] {verb.base} [|and the {person}] ?"
      progressive: "what {will/would/could} {name} [and the {person}|] be {verb.gerund} [|and the {person}] ?"

  local_attractor-in_question_with_aux:
    contrast: After a fronted auxiliary a verb is not finite, or it agrees with the noun beside it.
    features:
      form:
        base: {auxiliary: "{can/will/did/should}", form: base}
        gerund: {auxiliary: "{is/was}", form: gerund}
    templates:
      thing: "$auxiliary the {person} [{verb.$form}|{verb.third}] the {noun} ?"
      person: "$auxiliary the {person} [{social.$form}|{social.third}] {name} ?"

  npi_licensing-matrix_question:
    contrast: Inversion licenses "ever", and declarative order does not.
    templates:
      name: "[{did/does/will/would} {name}|{name} {did/does/will/would}] ever {verb.base} the {noun} ?"
      common_noun: "[{did/does/will/would} the {person}|the {person} {did/does/will/would}] ever {social.base} {name} ?"

  npi_licensing-only_npi_licensor:
    contrast: '"Only" licenses "ever", and "even" does not.'
    features:
      tense:
        past: {modal: "", form: past}
        present: {modal: "", form: third}
        modal: {modal: "{will/would/could}", form: base}
    templates:
      name: "[only|even] {name} $modal ever {verb.$form} the {noun} ."
      common_noun: "[only|even] the {person} $modal ever {social.$form} {name} ."

  quantifiers-existential_there:
    contrast: Existential "there" takes a weak quantifier, not a strong one.
    features:
      number:
        singular: {is: "{is/was}", weak: "{a}", strong: "{every/each}", form: singular}
        plural: {is: "{are/were}", weak: "{some/many/several/no}", strong: most, form: plural}
    templates:
      place: "there $is [$weak|$strong] {adjective} {noun.$form} {near/behind/by} the {place} ."
      participle: "there $is [$weak|$strong] {trait} {person.$form} {waiting for/talking to/looking for} {name} ."
      question: "$is there [$weak|$strong] {noun.$form} {near/behind/by} the {place} ?"

  quantifiers-superlative:
    contrast: Under "no", a comparative quantifier is fine and a superlative one is not.
    features:
      direction:
        upward: {comparative: more than, superlative: at least}
        downward: {comparative: fewer than, superlative: at most}
    templates:
      past: "no {person} {bought/sold/took/found/had/used} [$comparative|$superlative] {numeral} {noun.plural} ."
      modal: "no {person} {will/should/would} {buy/sell/take/need/get} [$comparative|$superlative] {numeral} {noun.plural} ."
