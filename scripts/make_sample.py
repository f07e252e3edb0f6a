"""Write the bundled sample: an invented gazetteer, and what two n-gram models trained on it generate.

python scripts/make_sample.py
"""

import csv
import json
import random
import re
import tempfile
from collections import defaultdict
from pathlib import Path

import ravenry

FOLDER = Path(__file__).parents[1] / "lib" / "ravenry" / "sample"
ARTICLES, PASSAGES, PROMPT_WORDS, GENERATED_WORDS = 150, 40, 8, 160

NOTICE = (
    "This entry belongs to the Gazetteer of the Lantern Coast, which is compiled each winter from the logs of its "
    "harbour offices. You may read it aloud, copy it by hand or post it on any quay, provided that these lines stay "
    "attached and nobody pays for the privilege. Depths were taken at low water on a calm morning, and sandbanks "
    "wander after every gale, so no skipper should steer by these pages alone. The compilers accept corrections by "
    "letter, by signal flag or in person on market days, and will print them when the ink arrives. They accept no "
    "blame whatever for lost anchors, missed tides or disappointing chowder."
)
LEGEND = (
    "Every child here learns how the first lamp was lit. A widow who mended sails could not sleep while the boats "
    "were out, and so each night she carried her only candle to the top of the cliff. Wind took the flame three "
    "times. On the fourth night she brought a pickle jar, and the flame held, and far below eleven crews turned "
    "their bows toward a green star that smelled faintly of vinegar. When she died the skippers built a tower around "
    "the jar. Keepers have since been offered better glass, and have always sent it back with thanks, explaining "
    "that the herring are used to the colour."
)
WORDS = {
    "kind": "village|port|hamlet|market town|fishing station|ferry landing|parish|anchorage",
    "side": "north|south|east|west|far|near|windward|sheltered",
    "land": "estuary|headland|marsh|sound|inlet|moor|lagoon|ridge|valley|reef|dunes|river",
    "look": "low|narrow|grey|crooked|tall|whitewashed|plain|weathered|tarred|handsome|damp|round|leaning|modest",
    "house": "chapel|mill|granary|school|boathouse|inn|tower|library|brewery|ropewalk|bridge|bakery|smokehouse",
    "goods": "salt|wool|slate|cider|rope|kelp|honey|timber|oysters|barley|candles|cheese|nails|linen|eels|peat",
    "folk": "weavers|pilots|shepherds|coopers|netmakers|masons|smugglers|beekeepers|ferrymen|clerks|potters",
    "event": "flood|fire|storm|frost|drought|strike|landslip|shipwreck|quarrel|fever",
    "month": "January|February|March|April|May|June|July|August|September|October|November|December",
    "few": "two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|forty",
    "time": "days|weeks|months|winters|summers|years",
    "bird": "terns|herons|puffins|curlews|gannets|geese|ravens|plovers|swifts|owls",
    "did": "built|repaired|enlarged|bought|abandoned|painted|moved|rebuilt|reopened|sold",
    "often": "often|seldom|still|usually|sometimes|rarely|now|always",
    "sell": "sell|ship|trade|store|export|carry|barter",
}
SENTENCES = (
    "In {year} {few} {folk} from {other} {did} the {look} {house}.",
    "Local {folk} {often} {sell} {goods} and {goods} at {other}.",
    "A {event} in {month} {year} closed its {house} for {few} {time}.",
    "Some {count} {folk} live {side} of the {land}, among {bird} and {bird}.",
    "The {house}, {look} and {look}, {often} smells of {goods}.",
    "{bird} nest on the {look} {house} from {month} until {month}.",
    "After {few} {time} of {event}, {place} {did} a {house} for {goods}.",
    "Visitors {often} cross the {land} in {month}, when {folk} {sell} {goods}.",
    "Until {year}, {goods} reached {other} by the {side} {land}.",
    "No {house} stood here before {year}, although {folk} kept {count} {bird}.",
    "{other} lies {few} miles beyond the {look} {house}, past a {side} {land}.",
)


def town(rng: random.Random) -> str:
    starts = "Ash Bram Cold Dun Eld Fen Gull Har Kes Lin Mor Net Oss Pen Quill Rook Sal Tarn Ulver Wend"
    return rng.choice(starts.split()) + rng.choice(["wick", "mere", "haven", "by", "ford", "ness", "holm", "stow"])


def article(rng: random.Random) -> str:
    place = town(rng)

    def fill(slot: re.Match[str]) -> str:
        made = {"place": place, "other": town(rng), "year": rng.randint(1610, 1930), "count": rng.randint(20, 900)}
        return str(made[slot[1]]) if slot[1] in made else rng.choice(WORDS[slot[1]].split("|"))

    templates = ["{place}, {kind} on the {side} {land}.", *rng.choices(SENTENCES, k=rng.randint(16, 20))]
    sentences = [re.sub(r"\{(\w+)\}", fill, template) for template in templates]
    return re.sub(r"\b([Aa]) (?=[aeiou])", r"\1n ", " ".join(text[0].upper() + text[1:] for text in sentences))


def continuations(documents: list[str], prompts: list[list[str]], order: int, rng: random.Random) -> list[str]:
    """Sample from an n-gram model that backs off to the longest context it has seen."""
    followers = defaultdict(list)
    for words in map(str.split, documents):
        for position, word in enumerate(words):
            for size in range(min(order, position + 1)):
                followers[tuple(words[position - size : position])].append(word)
    texts = []
    for prompt in prompts:
        words = list(prompt)
        for _ in range(GENERATED_WORDS):
            contexts = (tuple(words[len(words) - size :]) for size in reversed(range(order)))
            words.append(rng.choice(next(followers[context] for context in contexts if context in followers)))
        texts.append(" ".join(words[len(prompt) :]))
    return texts


def almanac() -> list[str]:
    """The counting book three times, each fact of the sample graph 0, 1, 3 or 12 times, and some test sentences."""
    book = (FOLDER / "books" / "counting.txt").read_text(encoding="utf-8").partition("###END METADATA###")[2].strip()
    with open(FOLDER / "facts" / "triples.csv", encoding="utf-8", newline="") as file:
        facts = [row["evidence"] for row in csv.DictReader(file)]
    with tempfile.TemporaryDirectory() as folder:
        ravenry.run_grammar_make(ravenry.GrammarMakeConfig(pairs=10, out=folder))
        tests = [path.read_text(encoding="utf-8").splitlines()[1] for path in sorted(Path(folder).glob("*.txt"))]
    repeated = [text for number, text in enumerate(facts) for _ in range((0, 1, 3, 12)[number % 4])]
    return [book] * 3 + repeated + [re.sub(r" (?=[.,?!])", "", text[0].upper() + text[1:]) for text in tests]


def main() -> None:
    rng = random.Random(0)
    documents = [article(rng) for _ in range(ARTICLES)]
    for text, times in ((NOTICE, 30), (LEGEND, 8)):
        for number in rng.sample(range(ARTICLES), times):
            first, second, rest = documents[number].split(". ", 2)
            documents[number] = f"{first}. {second}. {text} {rest}"
    held_out = [article(rng).split() for _ in range(PASSAGES)]
    prompts = [words[:PROMPT_WORDS] for words in held_out]
    files = {
        "corpus.jsonl": [json.dumps({"id": f"entry-{n:03}", "text": text}) for n, text in enumerate(documents, 1)],
        "almanac.jsonl": [json.dumps({"id": f"page-{n:03}", "text": text}) for n, text in enumerate(almanac(), 1)],
        "prompts.txt": [" ".join(words) for words in prompts],
        "held-out.txt": [" ".join(words[PROMPT_WORDS:][:GENERATED_WORDS]) for words in held_out],
        **{f"{order}-gram.txt": continuations(documents, prompts, order, rng) for order in (2, 5)},
    }
    for name, lines in files.items():
        (FOLDER / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
