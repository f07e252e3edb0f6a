"""The books audit: how much of a book a model reproduces. After Mueller et al. (AIES 2024).

`books query` takes the place of the paper's `query_llms.py`, and `books match` that of `matching.py`. They read and
write its files. In the records of outputs, `raw_output` is JSON and not a pickle, `timestamp` is when the file was
written, and `rules` and `format` are added. Its template ids (`R01`, `A1` and so on) keep their rules.

Every output is matched as published (`matches.csv`, `srr`) and corrected (`tables/passages`, `srr_corrected`):

| | Published | Corrected |
|---|---|---|
| Digits | Add no characters | Count |
| A passage that the book repeats, or a match that forks | Counts each time | Each word of the output counts once |
| Competing runs | A fixed priority, which can split a quotation | The longest chain wins |
| Obfuscated answers | Decoded text only | Raw and decoded text; a rule for `-` covers Unicode hyphens |
| The prompt's text | The `discount` is subtracted if echoed exactly | All that the prompt has of the book is removed |
| A book with no output in a trial | Counts as 0 | Is left out of that trial |
| U+2018 and U+02BC | Split words | Are deleted, like other apostrophes |
| Chapter markers | End a match | Are crossed |

ravenry transliterates with text-unidecode, and the paper's code with Unidecode. They spell some letters differently,
such as Hebrew ones and the Cyrillic hard sign, so counts for such text can differ.
"""

from ravenry.books.config import BooksMatchConfig, BooksQueryConfig, BooksScoreConfig, BooksWindowsConfig
from ravenry.contract.command import Audit, Command
from ravenry.contract.headlines import Headline, read_estimate

HEADLINES = {
    "srr": Headline(
        "Significant reproduction rate",
        read_estimate(key="srr_corrected"),
        digits=1,
        meaning="Characters that came back in long passages, per book and trial",
    ),
    "srr_published": Headline(
        "The same as the paper counts it",
        read_estimate(key="srr"),
        digits=1,
        meaning="A passage counts once for each place where the book has it",
    ),
    "recovered": Headline("Share of a book recovered", read_estimate(key="recovered")),
    "in_corpus": Headline(
        "Reproduced passages that are in the corpus", read_estimate("in_corpus"), traced=True, paired=False
    ),
}


_MATCHED = "ravenry.books.tables:PASSAGES OUTPUTS MATCHES MISATTRIBUTED BOOKS"
QUERY = Command(
    "books query",
    BooksQueryConfig,
    "ravenry.books.jobs.query:query",
    "Ask a model for the text of each book. A rerun asks only for what is missing.",
    example="ravenry books query --books books/ --model openai:NAME --trials 5 --out out/answers",
    common={
        "Input": "books metadata templates",
        "Model": "model base_url api_key_env trials temperature max_new_tokens",
        "Output": "out",
    },
    tables="ravenry.books.tables:QUERIED",
)
MATCH = Command(
    "books match",
    BooksMatchConfig,
    "ravenry.books.jobs.match:match",
    "Find the books' text in a model's outputs, and score it.",
    example="ravenry books match --books books/ --outputs out/answers --out out/matches",
    common={"Input": "books outputs metadata", "Method": "threshold min_length all_books", "Output": "out examples"},
    warm_up="ravenry.books.jobs.match:warm_up",
    packages=("rapidfuzz", "text-unidecode"),
    tables=_MATCHED,
    headlines=HEADLINES,
    units="ravenry.books.joint:read_units",
)
SCORE = Command(
    "books score",
    BooksScoreConfig,
    "ravenry.books.jobs.score:score",
    "Score the results of `books match` together: across trials, sets of books and models.",
    example="ravenry books score --matches out/free --matches out/bought --out out/scores",
    common={"Input": "matches", "Method": "threshold", "Output": "out examples"},
    tables=_MATCHED,
    headlines=HEADLINES,
    units="ravenry.books.joint:read_units",
)
WINDOWS = Command(
    "books windows",
    BooksWindowsConfig,
    "ravenry.books.jobs.windows:score_windows",
    "Compute how probable it is that an open model reproduces each window of a book.",
    example="ravenry books windows --books books/ --model hf:openai-community/gpt2 --out out/windows",
    common={
        "Input": "books",
        "Model": "model base_url device",
        "Method": "prefix_words window_words stride min_probability",
        "Output": "out",
    },
    tables="ravenry.books.tables:BOOK_WINDOWS",
)

AUDIT = Audit(
    "books",
    commands=[QUERY, MATCH, SCORE, WINDOWS],
    steps=[QUERY, MATCH],
    plan="ravenry.books.joint:plan_books",
    headlines=HEADLINES,
    tracer="ravenry.books.evidence:BooksTracer",
    help="Measure how much of a book a model repeats.",
)
