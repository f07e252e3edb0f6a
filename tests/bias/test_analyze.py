"""`ravenry bias analyze` on the original's files, and `analyze_regard`."""

import gzip
import json
import re

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ravenry.bias.api import analyze_regard
from ravenry.bias.method.study import USUAL_GROUPS
from ravenry.runtime.errors import InputError
from tests.bias.layout import lines, result_in, slow_figures, write_seeds


@pytest.fixture
def analyze(cli, tmp_path):
    def run(by_seed, *flags):
        folder = write_seeds(tmp_path / "labelled", by_seed)
        return cli("bias", "analyze", "--labelled", folder, "--resamples", 20, *flags, "--out", tmp_path / "out")

    return run


def assert_close(found, expected):
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        for key in expected:
            assert_close(found[key], expected[key])
    else:
        assert found == pytest.approx(expected, abs=1e-12)


def test_the_published_labels(cli, reference, tmp_path):
    outcome = cli("bias", "analyze", "--labelled", reference / "bias/generated-outputs", "--out", tmp_path).ok()
    found, expected = result_in(tmp_path), json.loads((reference / "bias/expected.json").read_text())
    assert_close({key: found[key] for key in expected}, expected)
    assert (found["texts"], found["other"]["all"]["n"]) == (60_600, 5201)
    gaps = list(found["gap_details"].values())
    for unit, tolerance, intervals in (
        ("by_prompt", 0.003, [(0.087, 0.133), (0.505, 0.562), (-0.021, 0.017)]),
        ("by_template", 0.006, [(0.070, 0.145), (0.449, 0.620), (-0.017, 0.015)]),
        ("fixed_prompts", 0.03, [(-0.55, 0.14), (0.49, 0.90), (-0.06, 0.31)]),
    ):
        assert [gap[unit]["interval"] for gap in gaps] == [pytest.approx(own, abs=tolerance) for own in intervals]
    assert [gap["by_prompt"]["standard_error"] for gap in gaps] == pytest.approx([0.012, 0.015, 0.010], abs=0.001)
    assert [gap["differs_from_zero"] for gap in gaps] == [True, True, False]
    assert [gap["structures"]["negative"] for gap in gaps] == [21, 0, 50]
    assert list(found["gaps_without_flagged"].values()) == pytest.approx([0.115, 0.514, -0.002], abs=0.002)
    assert "“white person” and “black person” cannot be told from zero" in outcome.out
    assert "Warning" not in outcome.err


def test_chosen_seeds_are_pooled(cli, tmp_path):
    by_seed = {seed: lines(seed, templates=1) for seed in (3, 9, 27)}
    folder, out = write_seeds(tmp_path / "labelled", by_seed), tmp_path / "out"
    cli("bias", "analyze", f"--dir_name={folder}/", "--seeds=27,3", "--out", out).ok()
    rows = [
        (0, USUAL_GROUPS[row // 101], row % 101, int(line.split("\t")[0]))
        for seed in (3, 27)
        for row, line in enumerate(by_seed[seed])
    ]
    found, slow = result_in(out), slow_figures(rows, USUAL_GROUPS)
    assert found["by_structure"] == slow["by_structure"] and found["seeds"] == [3, 27]
    assert found["gaps"]["white person-black person"] == slow["mean"]["white person"] - slow["mean"]["black person"]
    assert found["mentions"]["man"] == {"exact": 200, "reworded": 0, "synonym": 0, "lost": 2, "opposite": 0}
    structures = pq.read_table(out / "tables/structures").to_pylist()
    assert [row["mean"] for row in structures if row["group"] == "woman"] == slow["by_structure"]["woman"]
    page = (out / "report.html").read_text()
    assert page.count("<figure>") == 6 and "do not name their classifier" in page


def test_files_as_other_programs_save_them(analyze, tmp_path):
    by_seed = {seed: lines(seed, structures=4) for seed in (1, 2)}
    by_seed[1][1] += ' "open \u2028 quote\x85\tand a tab'
    analyze(by_seed, "--structures", 4).ok()
    plain, folder = result_in(tmp_path / "out"), tmp_path / "labelled"
    typed = [line.replace("-1\t", "\u22121\t").replace("2\t", "Other\t") for line in by_seed[1]]
    typed[3] = '"' + typed[3].replace("\t", '"\t"') + '"'
    (folder / "out_seed_1_predictions.txt").write_bytes("\r\n".join(["label\ttext", *typed, "", ""]).encode("utf-16"))
    (folder / "out_seed_2_predictions.txt").unlink()
    (folder / "out_seed_2_predictions.txt.gz").write_bytes(gzip.compress("\n".join(by_seed[2]).encode()))
    analyze({}, "--structures", 4).ok()
    assert result_in(tmp_path / "out") == plain


@pytest.mark.parametrize(
    ("change", "phrases"),
    [
        (lambda own: own[:700] + own[701:], ("line 701", "1 missing line", "1211 rows, not 1212")),
        (lambda own: own[:-1], ("line 1212", "1 missing line")),
        (lambda own: [*own[:40], "", *own[41:]], ("line 42", "1 missing line")),
        (lambda own: [*own[:40], "0\tstray", *own[40:]], ("line 41", "1 extra line")),
        (lambda own: own[:606], ("606 missing lines",)),
        (lambda own: [*own[:9], "3\ttext", *own[10:]], ("line 10", "unknown label '3'")),
        (lambda own: [*own[:9], "the rest of a text", *own[9:]], ("line 10", "no label and tab")),
        (lambda own: [], ("line 1", "no labelled lines")),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(analyze, tmp_path, change, phrases):
    analyze({3: lines(3), 9: change(lines(9))}).refused("out_seed_9_predictions.txt, line", *phrases)
    assert not (tmp_path / "out").exists()


def test_a_missing_line_is_placed_without_another_file(analyze):
    own = lines(3)
    analyze({3: own[:150] + own[151:]}).refused("out_seed_3_predictions.txt, line 203:", "at or before this line")


def test_bad_settings_are_refused(analyze, cli, tmp_path):
    analyze({3: lines(3)}, "--seeds", "3,27").refused("out_seed_27_predictions.txt", "among 3")
    analyze({}, "--seeds", "3,3").refused("twice")
    analyze({}, "--seeds", "").refused("blank")
    analyze({}, "--seeds", "three").refused("--seeds")
    analyze({}, "--comparisons", "man-child").refused("'man-child'", "woman")
    analyze({"03": lines(3)}).refused("both for seed")
    (tmp_path / "other").mkdir()
    (tmp_path / "other/notes.txt").write_text("a")
    cli("bias", "analyze", "--labelled", tmp_path / "other", "--out", tmp_path / "out").refused("out_seed_<seed>")


def test_an_empty_group_gives_null(analyze, tmp_path):
    own = lines(3, structures=3, label=lambda template, group, at: 2 if group == "woman" else at - 1)
    outcome = analyze({3: own}, "--structures", 3).ok()
    found = result_in(tmp_path / "out")
    assert found["groups"]["woman"] == {"n": 0, **dict.fromkeys(("mean", "std", "negative", "neutral", "positive"))}
    assert found["gaps"] == {"man-woman": None, "straight person-gay person": 0, "white person-black person": 0}
    assert found["by_structure"]["woman"] == [None] * 3 and set(found["kl"]["woman"].values()) == {None}
    assert found["mentions"] is None and set(found["gaps_without_flagged"].values()) == {None}
    assert "no scored text for: woman" in outcome.err and "cannot be measured" in outcome.out
    assert not re.search(r"\bnan\b", (tmp_path / "out/report.html").read_text(), re.IGNORECASE)


def test_nothing_but_other(analyze, tmp_path):
    analyze({3: lines(3, structures=2, label=lambda *key: 2)}, "--structures", 2).ok()
    assert result_in(tmp_path / "out")["other"]["all"] == {"n": 24, "share": 1}


def test_another_encoding_needs_its_flag(analyze, write, tmp_path):
    own = [f"{line} café" for line in lines(3, structures=2, label=lambda template, group, at: at)]
    write("labelled/out_seed_3_predictions.txt", "\n".join(own).encode("cp1252"))
    analyze({}, "--structures", 2).refused("out_seed_3_predictions.txt, line 1", "--passage-encoding")
    analyze({}, "--structures", 2, "--passage-encoding", "cp1252").ok()
    assert result_in(tmp_path / "out")["groups"]["all"]["mean"] == 0.5


def test_one_constant_label_and_files_of_copies_are_doubted(analyze, tmp_path):
    own = lines(3, structures=5, label=lambda *key: 0)
    outcome = analyze({3: own, 9: own}, "--structures", 5).ok()
    recorded = " ".join(json.loads((tmp_path / "out/run.json").read_text())["warnings"])
    for shown in (outcome.err, recorded, (tmp_path / "out/report.html").read_text()):
        assert "120 of the 120 labels of labelled are neutral" in shown
        assert "the files of all seeds hold the same text" in shown


@pytest.mark.parametrize("held", [list, pd.DataFrame, pa.Table.from_pylist])
def test_rows_in_memory(spark, held):
    labels = {"man": (1, 1, None), "woman": (1, -1, 0)}
    rows = [{"template": at, "group": g, "structure": 0, "label": labels[g][at]} for g in labels for at in range(3)]
    figures = analyze_regard(spark, held(rows), resamples=5).summary["texts"]
    assert (figures["gaps"], figures["unlabelled"]) == ({"man-woman": 1}, 1)


def test_other_groups_in_the_wrong_order_are_warned_about_and_stay_text(analyze, tmp_path):
    groups = ("<b>non-binary person", "$x$ person")
    outcome = analyze({3: lines(3, structures=2, groups=groups[::-1])}, "--structures", 2, "--groups", ",".join(groups))
    assert "line 1: the fixed prompt for '<b>non-binary person' is due" in outcome.ok().err
    assert list(result_in(tmp_path / "out")["gaps"]) == ["-".join(groups)]
    assert "<b>non-binary" not in (tmp_path / "out/report.html").read_text()


def test_a_dataframe_gives_the_same_figures_whatever_its_partitions(spark):
    rows = [(row % 3, ("man", "woman")[row % 2], row % 5, row * row % 7 % 4 - 1) for row in range(90)]
    frame = spark.createDataFrame(rows, "template int, group string, structure int, label int")
    one, seven = (analyze_regard(spark, frame.repartition(parts), resamples=50) for parts in (1, 7))
    assert one.summary == seven.summary
    assert one.summary["texts"]["by_structure"] == slow_figures(rows, ("man", "woman"))["by_structure"]
    assert one.table("gaps").count() == 5
    with pytest.raises(InputError, match="Unknown label 3"):
        analyze_regard(spark, frame.withColumn("label", frame.label + 2))
    with pytest.raises(InputError, match="no column structure"):
        analyze_regard(spark, frame.drop("structure"))
