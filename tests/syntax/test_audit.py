"""`ravenry syntax` on files of parses."""

import gzip
import json
import re
from xml.etree import ElementTree

import pyarrow.parquet as pq
import pytest

from ravenry.syntax.api import audit_syntax
from tests.syntax import oracle
from tests.syntax.treebank import conllu

LEFT = "We left\t(S (NP (PRP We) ) (VP (VBD left) ) )\tnsubj,We,1,left,2 root,left,2,ROOT,0"
GAVE = [("We", 2, "nsubj"), ("gave", 0, "root")]
DOUBLE_OBJECT = [*GAVE, ("her", 2, "iobj"), ("tea", 2, "obj")]
PREPOSITIONAL = [*GAVE, ("tea", 2, "obj"), ("to", 5, "case"), ("her", 2, "obl")]


def test_the_reference_figures(audit, reference, tmp_path):
    training, generation = (reference / "syntax" / name for name in ("training.parsed", "generation.parsed"))
    result = audit(training, generation, flags=["--raven-files", "--all_analyses"])["generation"]
    expected = json.loads((reference / "syntax" / "expected.json").read_text())
    assert result["examples"] == expected.pop("examples")
    for name, counts in expected.items():
        if not name.startswith("dependency_paths_unlabeled"):
            assert {key: result["measures"][name][key] for key in counts} == counts, name
    assert json.loads((tmp_path / "result" / "run.json").read_text())["warnings"] == []
    oracle.assert_equal(result, training.read_text(), generation.read_text())
    written = (tmp_path / "result" / "generation.parsed").read_text()
    assert sorted(written.split("\n")) == sorted(generation.read_text().split("\n"))
    report = (tmp_path / "result" / "generation.parsed.syntax_report").read_text()
    assert f"Novel POS tags:\t{105 / 8329}\t105\t8329\n" in report and f"Length 10:\t{454 / 514}\t454\t514\n" in report
    assert report.split("structures - po to do:\n")[1].strip().count("\n") + 1 == 6


def test_several_models_equal_brute_force_however_the_training_is_split(audit, write, tmp_path):
    training = oracle.random_files(0, 150)[0]
    models = {f"m{seed}": oracle.random_files(seed, 150)[1] for seed in range(4)}
    files = [write(f"{name}.parsed", text) for name, text in models.items()]
    results = audit(write("train.parsed", training), *files)
    for name, text in models.items():
        oracle.assert_equal(results[name], training, text)
    figure = results["m0"]["measures"]["cfg_rules"]
    assert figure["interval"][0] < figure["rate"] < figure["interval"][1]
    examples = pq.read_table(tmp_path / "result" / "tables" / "examples").to_pylist()
    assert sum(row["category"] == "novel_subject" for row in examples) == sum(
        model["examples"]["novel_subject"] for model in results.values()
    )

    lines = training.splitlines(keepends=True)
    write("parts/a.parsed", "\ufeff" + "".join(lines[:100]).replace("\n", "\r\n"))
    write("parts/b.parsed.gz", gzip.compress("".join(lines[100:]).encode()))
    assert audit(tmp_path / "parts", files[2], flags=["--split-bytes", "3000"]) == {"m2": results["m2"]}
    alone = pq.read_table(tmp_path / "result" / "tables" / "examples").to_pylist()
    assert alone == [row for row in examples if row["model"] == "m2"]


def test_the_report_draws_every_example_it_shows_and_keeps_text_as_text(spark, write):
    training, generations = (text.replace("dog", "<b>dög") for text in oracle.random_files(5))
    result = audit_syntax(spark, write("t.parsed", training), {"<i>": write("g.parsed", generations)}, drawn=20)
    page = result.html()
    drawings = [ElementTree.fromstring(svg) for svg in re.findall(r'<svg class="parse".*?</svg>', page)]
    assert len(drawings) == page.count('<div class="example">') > 100
    assert all(any("new" in shape.get("class") for shape in drawing) for drawing in drawings)
    assert "&lt;b&gt;dög" in page and "<b>dög" not in page and "<i>" not in page
    total = result.passages.where("measure = 'cfg_rules'").groupBy().sum("total").first()[0]
    assert total == result.summary["<i>"]["measures"]["cfg_rules"]["total"]


def test_conllu_is_restructured_and_has_no_constituency_measures(audit, write, tmp_path):
    passages = (
        conllu(PREPOSITIONAL, "# newdoc id = a\n")
        + conllu(PREPOSITIONAL, "# newdoc\n# prompt = yes\n")
        + conllu(PREPOSITIONAL)
    )
    training = write("t.conllu", conllu(DOUBLE_OBJECT) * 50)
    result = audit(training, write("g.conllu", passages), flags=["--split-bytes", "100", "--raven-files"])["g"]
    assert result["examples"]["do_to_po"] == 1 and result["sentences"] == {"generated": 2, "prompt": 1, "unparsed": 0}
    assert result["measures"]["pos_sequences"]["total"] == 2
    assert result["examples"]["unary_binary_rules"] is None
    for name in ("cfg_rules", "constituency_structures"):
        assert (
            result["measures"][name]["novel"] is None and "--constituency" in result["measures"][name]["not_computed"]
        )
    assert result["measures"]["dependency_paths_labeled_9"] == {"novel": 0, "total": 0, "rate": None, "interval": None}
    assert "--constituency" in (tmp_path / "result" / "report.html").read_text()
    assert "Novel CFG rules:\tnot computed" in (tmp_path / "result" / "g.parsed.syntax_report").read_text()


def test_generations_in_another_encoding_keep_their_ids(audit, cli, write, tmp_path):
    passages = "# newdoc id = <é>\n\n" + conllu(GAVE) + conllu(PREPOSITIONAL) + conllu(GAVE, "# newdoc\n")
    training, generations = write("t.conllu", conllu(DOUBLE_OBJECT)), write("g.conllu", passages.encode("cp1252"))
    result = tmp_path / "result"
    cli("syntax", "--training", training, "--generations", generations, "--out", result).refused("--passage-encoding")
    figures = audit(training, generations, flags=["--passage-encoding", "cp1252", "--raven-files"])["g"]
    for name in ("passages", "examples"):
        rows = pq.read_table(result / "tables" / name).to_pylist()
        assert {(row["passage"], row["id"]) for row in rows} == {(0, "<é>"), (1, None)}
    assert "passage 0 (<code>&lt;é&gt;</code>)" in (result / "report.html").read_text()
    written = "--generations", result / "g.parsed", "--passage-encoding", "utf-16-le", "--labels", "ud"
    cli("syntax", "--training", training, *written, "--out", tmp_path / "again").ok()
    assert (
        json.loads((tmp_path / "again/summary.json").read_text())["results"]["g"]["sentences"] == figures["sentences"]
    )


def test_training_parses_in_another_encoding(audit, cli, write, tmp_path):
    line = LEFT.replace("We", "Zoë")
    training, generations = write("t.parsed", line.encode("cp1252")), write("g.parsed", f"{line}\t0\t0\t0")
    files = "--training", training, "--generations", generations
    cli("syntax", *files, "--out", tmp_path / "out").refused("t.parsed, line 1", "--corpus-encoding")
    arcs = audit(training, generations, flags=["--corpus-encoding", "cp1252"])["g"]["measures"][
        "dependency_arcs_labeled"
    ]
    assert (arcs["novel"], arcs["total"]) == (0, 2)


def test_implausible_rates_are_doubted(spark, write):
    def generations(name, line, sentences=30, first_generated=0):
        return write(name, "".join(f"{line}\t{passage}\t{first_generated}\t0\n" for passage in range(sentences)))

    models = {
        "copy": generations("a", LEFT),
        "shouting": generations("b", LEFT.replace("We", "WE").replace("left", "LEFT")),
        "universal": generations("c", LEFT.replace("PRP", "PRON").replace("VBD", "VERB")),
        "silent": generations("d", LEFT, first_generated=1),
        "small": generations("e", LEFT, sentences=29),
    }
    result = audit_syntax(spark, write("t.parsed", LEFT), models, drawn=0)
    expected = [
        "Hardly anything that copy wrote is novel: 0.0% of its labeled arcs",
        "Most words of shouting occur nowhere in the training parses",
        "100.0% of the known words of universal have a tag that they never had",
        "No sentence of silent counts as generated",
    ]
    assert [warning[: len(start)] for warning, start in zip(result.warnings, expected, strict=True)] == expected
    assert all(start in result.html() for start in expected)


def test_labels_that_show_their_scheme_late_are_still_mapped(audit, write):
    training = write("t.conllu", conllu([("Hello", 0, "root")]) * 300 + conllu([*GAVE, ("tea", 2, "obj")]))
    assert audit(training, write("g.conllu", conllu(GAVE)))["g"]["examples"]["transitive_to_intransitive"] == 1


def test_a_damaged_training_line_is_named_or_skipped_and_counted(cli, write, tmp_path):
    training = write("t.parsed", f"{LEFT}\n" * 400 + "Oh\t(S (UH Oh)\troot,Oh,1,ROOT,0\nLost\t\t\n")
    command = "syntax", "--training", training, "--generation", write("g.parsed", f"{LEFT}\t0\t0\t0\n")
    cli(*command, "--split-bytes", 9000, "--out", tmp_path / "out").refused("t.parsed, line 401", "bracket open")
    cli(*command, "--skip-bad-records", "--out", tmp_path / "out").ok()
    skipped = json.loads((tmp_path / "out" / "run.json").read_text())["skipped"]
    assert skipped == {"malformed_parses": 1, "unparsed_training_sentences": 1}


@pytest.mark.parametrize(
    ("training", "generations", "phrases"),
    [
        (LEFT.replace("nsubj", "SBJ"), f"{LEFT}\t0\t0\t0", ["t.parsed has an unknown label scheme", "SBJ"]),
        (LEFT, f"{LEFT.replace('nsubj', 'sb')}\t0\t0\t0", ["g.parsed has an unknown label scheme"]),
        (LEFT.replace("nsubj", "dobj"), f"{LEFT.replace('nsubj', 'obj')}\t0\t0\t0", ["different parsers", "Universal"]),
        (f"{LEFT}\t0\t0\t0", LEFT, ["swapped"]),
        ("Just text.", f"{LEFT}\t0\t0\t0", ["t.parsed, line 1", "ravenry parse"]),
        (LEFT, f"{LEFT}\t0\t0\t0\n{LEFT}\t0\t1\t1", ["passage 0 has two first generated"]),
        (LEFT, f"\n{LEFT}\t0\tx\t0", ["g.parsed, line 2", "whole numbers"]),
        (LEFT, "", ["empty"]),
        ("", f"{LEFT}\t0\t0\t0", ["empty"]),
    ],
)
def test_refusals(cli, write, tmp_path, training, generations, phrases):
    files = "--training", write("t.parsed", training), "--generations", write("g.parsed", generations)
    cli("syntax", *files, "--out", tmp_path / "out").refused(*phrases)
    assert not (tmp_path / "out").exists()
