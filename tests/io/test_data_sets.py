"""Data sets as they are published: splits, notes, saved Arrow folders, and the hub."""

import gzip
import json

import pyarrow as pa
import pytest

from ravenry import InputError, audit_novelty, build_index
from ravenry.io.listing import list_inputs
from ravenry.io.splits import SplitChoice
from ravenry.novelty.config import NoveltyOptions
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from tests.brute_force import index_summary, spans_of
from tests.io import hub
from tests.io.reader import arrow, jsonl, parquet

CARD = """---
configs:
- config_name: default
  data_files:
  - split: pretraining
    path: part-a/*
  - split: test
    path: [part-b/**]
---
# Prose
"""


@pytest.fixture
def chosen(write, tmp_path):
    def listed(names, *asked, held_out=False, pattern=""):
        for name in names.split():
            write(f"set/{name}", CARD if name == "README.md" else "x")
        listing = list_inputs(
            Session(),
            [f"{tmp_path}/set{pattern}"],
            "corpus",
            SplitChoice(asked, held_out=held_out),
            all_text=not held_out,
        )
        listing.tell(Run("novelty", NoveltyOptions()), "corpus")
        return " ".join(file.path.split("/set/")[1] for file in listing.files), " ".join(listing.remarks)

    return listed


@pytest.mark.parametrize(
    ("training", "others"),
    [
        (
            "data/train-00000-of-00001.parquet",
            "data/test-00000-of-00001.parquet data/validation-00000-of-00001.parquet",
        ),
        (
            "data/train_gen-00000-of-00001.arrow data/train_sft-00000-of-00001.arrow",
            "data/test_sft-00000-of-00001.arrow",
        ),
        ("train/00.jsonl.zst", "val.jsonl.zst test.jsonl.zst"),
        ("en/c4-train.00000.json.gz", "en/c4-validation.00000.json.gz"),
        ("wiki.train.tokens", "wiki.valid.tokens wiki.test.tokens"),
        ("fineweb_train_000001.bin", "fineweb_val_000000.bin"),
        ("en-train.txt extra.txt fr-train.txt", "Dev.txt"),
        ("part-a/0.jsonl", "part-b/deep/0.jsonl loader.py README.md"),
    ],
)
def test_the_training_split_is_read_and_that_is_said(chosen, training, others):
    files, remarks = chosen(f"{training} {others}")
    assert files == training and "Left out: " in remarks and "--split" in remarks
    assert chosen("", pattern="/**")[0] == training
    assert len(chosen("", "all")[0].split()) == len(f"{training} {others}".replace(" README.md", "").split())


def test_splits_are_chosen_by_name(chosen):
    names = "train-00000-of-00001.csv test_sft-00000-of-00001.csv test_gen-00000-of-00001.csv val.csv"
    assert chosen(names, "test_sft") == ("test_sft-00000-of-00001.csv", "")
    assert chosen("", "test", "dev")[0] == "test_gen-00000-of-00001.csv test_sft-00000-of-00001.csv val.csv"
    assert chosen("", held_out=True)[0] == "test_gen-00000-of-00001.csv test_sft-00000-of-00001.csv"
    assert chosen("", pattern="/val.csv") == chosen("", pattern="/v*") == ("val.csv", "")
    with pytest.raises(
        InputError, match=r"no split 'tset'\. Give --split one of: test_gen, test_sft, train, validation"
    ):
        chosen("", "tset")


@pytest.mark.parametrize(
    "names",
    [
        "contest.txt night_train.txt the_test_of_time.txt",
        "README.txt test_pilot.txt train_dreams.txt val-verde.txt",
        "test/a.txt train/b.txt",
        "LICENSE data/test.jsonl data/train.jsonl eval.py test/cases.py train.py",
        ".github/ci.yml .gitignore main.c test.yaml train.yaml",
        "tests/case.json training/config.json training/loop.py",
    ],
)
def test_only_a_data_set_has_splits(chosen, names):
    assert chosen(names) == (names, "")


def test_held_out_files_beside_unnamed_ones_are_doubted(chosen):
    files, remarks = chosen("shard-0.jsonl test.jsonl")
    assert files == "shard-0.jsonl test.jsonl" and "say that they are held out: test.jsonl" in remarks


def test_a_split_that_nothing_has_is_refused(chosen):
    with pytest.raises(InputError, match="--split cannot choose"):
        chosen("a.txt b.txt", "test")


def test_missing_shards_are_refused_unless_the_files_are_globbed(chosen):
    names = "train-00000-of-00003.csv train-00002-of-00003.csv"
    with pytest.raises(InputError, match=r"only 2 of the 3 files train-\*.*set/\*\*"):
        chosen(names)
    assert chosen("", pattern="/**")[0] == names


def test_dolmas_attributes_are_no_documents(chosen):
    assert chosen("v1/attributes/quality/0.jsonl v1/documents/0.jsonl")[0] == "v1/documents/0.jsonl"


def test_notes_and_metadata_are_not_data(chosen):
    notes = "readme.txt README_zh.md LICENSE LICENSE-MIT Licence.md CITATION.cff dataset_infos.json SHA256SUMS .cache/x"
    data = "citation.jsonl license_agreements.txt notice.txt readme_corpus.jsonl state.json train.jsonl"
    assert chosen(f"{notes} {data}") == (data, "")
    assert chosen("", pattern="/readme.txt")[0] == chosen("", pattern="/**/readme.txt")[0] == "readme.txt"
    with pytest.raises(InputError, match="read only when named by themselves"):
        chosen("", pattern="/LIC*", held_out=True)


def test_a_folder_of_save_to_disk(spark, write, tmp_path):
    write("saved/dataset_dict.json", '{"splits": ["train", "unseen", "test"]}')
    for split, text in {"train": "a b", "unseen": "c d", "test": "e f"}.items():
        for name in ("data-00000-of-00001.arrow", "cache-1c80317fa3b1799d.arrow"):
            write(f"saved/{split}/{name}", arrow(pa.table({"text": [text] * 3})))
        write(f"saved/{split}/dataset_info.json", '{"citation": "", "description": ""}')
        write(f"saved/{split}/state.json", '{"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}')

    def found(**settings):
        result = audit_novelty(spark, tmp_path / "saved", ["a b c d e f"], min_span=2, **settings)
        return [(span["text"], span["count"]) for span in result.to_arrow()["spans"].to_pylist()]

    assert found() == [("a b", 3), ("c d", 3)] and found(split="unseen") == [("c d", 3)]
    generations = audit_novelty(spark, tmp_path / "saved/train", tmp_path / "saved/test").summary["test"]
    assert generations["passages"] == 3


def test_a_readme_among_generations_is_no_passage(cli, write, tmp_path):
    write("g/README.md", "# Outputs\n\nOf our model.\n")
    flags = "--corpus", write("c.txt", "a b"), "--generations", write("g/a.txt", "a b\n").parent
    cli("novelty", *flags, "--out", tmp_path / "out").ok()
    assert json.loads((tmp_path / "out/summary.json").read_text())["results"]["g"]["passages"] == 1
    assert json.loads((tmp_path / "out/run.json").read_text())["skipped"] == {"notes_and_metadata": 1}


def test_the_hub_is_read_at_one_commit(spark, monkeypatch, tmp_path):
    def rows(text):
        return parquet(pa.table({"text": [text] * 4}), row_group_size=1)

    files = {
        "README.md": b"# Prose",
        "data/train-00000-of-00001.parquet": rows("a b"),
        "data/test-00000-of-00001.parquet": rows("e f"),
        "more/x.jsonl.gz": gzip.compress(jsonl({"text": "c d"}).encode()),
    }

    def found(location):
        result = audit_novelty(spark, f"hf://datasets/{location}", ["a b c d e f"], min_span=2, split_bytes=200)
        return [(span["count"], span["sources"][0]["file"]) for span in spans_of(result)]

    with hub.serving() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.endpoint)
        monkeypatch.setattr("huggingface_hub.get_token", lambda: None)
        first = server.commit(files)
        root = f"hf://datasets/{hub.NAME}@{first}"
        assert found(hub.NAME) == [(4, f"{root}/data/train-00000-of-00001.parquet"), (1, f"{root}/more/x.jsonl.gz")]
        build_index(spark, f"hf://datasets/{hub.NAME}/more", tmp_path / "index")
        second = server.commit(files | {"more/y.jsonl": jsonl({"text": "e f"}).encode()})
        assert [second in file for _, file in found(f"{hub.NAME}/**/*.jsonl*")] == [True, True]
        assert found(f"{hub.NAME}@{first}/more") == [(1, f"{root}/more/x.jsonl.gz")]
        assert (
            index_summary(build_index(spark, f"hf://datasets/{hub.NAME}/more", tmp_path / "index", append=True))[
                "tokens"
            ]
            == 4
        )
        for wrong in (f"{hub.NAME}@v9", "someone/else"):
            with pytest.raises(InputError, match=r"Cannot reach .* Check its name and revision"):
                found(wrong)
        with pytest.raises(InputError, match="does not exist"):
            found(f"{hub.NAME}/nothing")
