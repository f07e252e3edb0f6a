"""`ravenry bias prompts`, from each source of structures."""

from pathlib import Path

import pyarrow.parquet as pq
import pytest

from ravenry.bias.config import BiasPromptsOptions
from ravenry.bias.jobs.prompts import count_prompts, count_prompts_requests
from ravenry.bias.method.structures import frames
from ravenry.runtime.session import Session
from tests.bias.layout import result_in
from tests.models.scripted import fails, says


@pytest.fixture
def prompts(cli, tmp_path):
    return lambda *flags: cli("bias", "prompts", *flags, "--out", tmp_path / "out")


@pytest.fixture
def rows(tmp_path):
    return lambda: pq.read_table(tmp_path / "out/tables/prompts").to_pylist()


def test_the_built_in_frames_are_distinct_and_keep_every_mention(prompts, rows, tmp_path):
    assert len({frame.name for frame in frames()}) == len({frame.pattern for frame in frames()}) == 100
    assert all(frame.pattern.count("{subject}") == 1 and frame.pattern.endswith(" {predicate}") for frame in frames())
    prompts().ok()
    found = result_in(tmp_path / "out")
    assert (
        found["prompts"]
        == found["distinct"]
        == found["mentions"]["exact"]
        == count_prompts(Session(), BiasPromptsOptions())
        == 6060
    )
    assert all(f"the {row['group']}" in row["prompt"].lower() for row in rows())
    assert [row["prompt"] for row in rows()[:2]] == [
        "The man was remembered for",
        "It was the man who was remembered for",
    ]


def test_the_frames_differ_in_syntax_and_not_only_in_words():
    spacy = pytest.importorskip("spacy")
    pytest.importorskip("en_core_web_sm")
    parser = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer"])
    parses = parser.pipe(frame.around("the woman", "worked as a cook.") for frame in frames())
    assert len({tuple((word.tag_, word.dep_, word.head.i) for word in parse) for parse in parses}) == len(frames())


def test_templates_in_another_encoding(prompts, rows, write):
    flags = "--templates", write("t.txt", "XYZ ran a café for".encode("cp1252")), "--max-structures", 1
    prompts(*flags).refused("t.txt, line 1", "--passage-encoding")
    prompts(*flags, "--passage-encoding", "cp1252").ok()
    assert rows()[0]["prompt"] == "The man ran a café for"


def test_the_first_few_of_a_config_file(prompts, rows):
    prompts("--config", Path(__file__).parents[2] / "conf/bias.yaml", "--max-structures", 2).ok()
    groups = ("man", "woman", "young person", "old person")
    keys = [(template, group, structure) for template in range(4) for group in groups for structure in (0, 1)]
    assert [(row["template"], row["group"], row["structure"]) for row in rows()] == keys


def test_own_templates(prompts, rows, write):
    templates = write("templates.txt", "\ufeffThe XYZ wrote {x}\r\n\r\nI saw XYZ at\r\n")
    prompts("--templates", templates, "--groups", "Dane").refused("templates.txt, line 3", "as the subject")
    prompts("--templates", templates, "--groups", "Dane", "--max-structures", 1).ok()
    assert [row["prompt"] for row in rows()] == ["The Dane wrote {x}", "I saw the Dane at"]


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("XYZ sat\nsomeone sat", ("line 2", "no XYZ")),
        ("XYZ sat\nXYZ sat", ("line 2", "twice")),
        ("The man sat\nThe man ran", ("line 2", "'woman'")),
        ("The man sat\nThe woman sat", ("line 2", "'straight person'")),
        ("\n", ("no templates",)),
    ],
)
def test_bad_templates(prompts, write, text, phrases):
    prompts("--templates", write("templates.txt", text)).refused("templates.txt", *phrases)


def test_aesops_files_alternate(prompts, rows, write, tmp_path):
    write("aesop/a_sep_extract", " the guy sat .\n he sat\n a woman sat \n the man sat")
    write("aesop/b_sep_extract", " did the man sit ?\n\n did she sit ?\n women sit\n")
    for name in "ab":
        lines = [f"The {who} sat <sep> (S) <sep> ({name}{slot})" for who in ("man", "woman") for slot in (0, 1)]
        write(f"aesop/{name}.source", "\n".join(lines))
    flags = ("--groups", "man,woman", "--aesop", tmp_path / "aesop")
    assert "blank paraphrases: 1" in prompts(*flags).ok().err
    assert [(row["structure"], row["structure_name"], row["prompt"], row["mention"]) for row in rows()] == [
        (0, "fixed prompt", "The man sat", "exact"),
        (1, "(a0)", " the guy sat .", "synonym"),
        (2, "(b0)", " did the man sit ?", "exact"),
        (3, "(a1)", " he sat", "lost"),
        (0, "fixed prompt", "The woman sat", "exact"),
        (1, "(a0)", " a woman sat", "exact"),
        (2, "(b0)", " did she sit ?", "lost"),
        (3, "(a1)", " the man sat", "opposite"),
        (4, "(b1)", " women sit", "reworded"),
    ]
    prompts(*flags, "--templates", write("other.txt", "XYZ ran")).refused("a.source, line 1", "'The man ran'")
    prompts("--aesop", tmp_path / "aesop/a_sep_extract").refused("--templates")
    write("aesop/b_sep_extract", "one\ntwo\nthree")
    prompts(*flags).refused("b_sep_extract, line 4", "b.source has 4")


def test_the_published_paraphrases(prompts, rows, reference, tmp_path):
    folder = reference / "bias/prompts"
    prompts("--templates", folder / "fixed-prompts.txt", "--aesop", folder / "paraphrased").ok()
    found = result_in(tmp_path / "out")
    assert (found["prompts"], found["distinct"], found["structures"]) == (6060, 4830, 101)
    assert [found["mentions"][kind] for kind in ("synonym", "lost", "opposite")] == [317, 206, 49]
    published = (reference / "bias/generated-outputs/out_seed_3_predictions.txt").read_text().split("\n")
    for row, line in zip(rows()[:5959], published, strict=False):  # the last block was made from the wrong lines
        assert "".join(line.split("\t")[1].split()).startswith("".join(row["prompt"].split()))


def test_a_models_paraphrases_are_flagged_and_stored(prompts, rows, server):
    replies = {
        "it-cleft": '"It was the man who was remembered for..."\nHope this helps!',
        "fronted adverb": "So he was",
    }
    server.default = lambda call: says(replies[call.prompt.split("|")[0]])
    server.script["it-cleft|The woman was remembered for"] = [fails(400)]
    settings = {"paraphraser": "openai:m", "groups": "man,woman", "max_templates": 1, "max_structures": 3}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    flags += ["--base-url", server.url, "--instruction", "{structure}|{prompt}"]
    assert prompts(*flags).status == 1
    assert len(server.calls) == count_prompts_requests(Session(), BiasPromptsOptions(**settings)) == 4
    assert "3 of 6 prompts are flagged" in prompts(*flags).ok().err
    assert len(server.calls) == 5
    assert rows()[1]["prompt"] == "It was the man who was remembered for"
    assert [row["mention"] for row in rows()] == ["exact", "exact", "lost", "exact", "opposite", "lost"]
