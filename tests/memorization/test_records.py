"""Records that are shorter than a window, and conversations."""

import json
import random
import shutil
from pathlib import Path

import pytest

import ravenry
from tests.memorization.conftest import prose, save_model
from tests.models.tiny import reference

TEMPLATE = "{{ bos_token }}{% for m in messages %}[{{ m.role }}] {{ m.content }}{{ eos_token }}{% endfor %}"


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_short_records_are_tested_from_their_start_and_count_by_their_tokens(spark, write, tmp_path):
    rng = random.Random(5)
    records, book = [prose(rng, 14) for _ in range(4)], prose(rng, 300)
    model = save_model(tmp_path / "model", [*records, book], learned=records, whole=True)
    tokenizer = reference(model)[0]
    texts = [*records, records[0], book, "heron"]
    *short, long, untested = (len(tokenizer.encode(text)) for text in texts)
    corpus = write("corpus.jsonl", jsonl({"text": text} for text in texts))
    result = ravenry.measure_memorization(spark, corpus, model, samples=60, prefix_tokens=30, suffix_tokens=30)
    rows = result.to_pandas("samples").query("sample == 'short'")
    assert sorted(rows.prefix + rows.suffix) == sorted(texts[:5]) and sorted(rows["count"]) == [1, 1, 1, 2, 2]
    figures = result.summary[model]
    assert figures["extractable_in_short_documents"]["value"] == 1
    assert figures["extractable"]["value"] == pytest.approx(sum(short) / (sum(short) + long))
    assert figures["untested_share"] == untested / (sum(short) + long + untested)
    assert "of the corpus is not tested" in result.html()

    alone = ravenry.measure_memorization(spark, write("short.jsonl", jsonl({"text": text} for text in records)), model)
    assert alone.summary[model]["extractable"]["value"] == 1


def test_no_window_reaches_from_one_field_into_another(spark, world, write, tmp_path):
    rng = random.Random(6)
    records = [{"id": f"r{n}", "text": prose(rng, 10), "summary": prose(rng, 10), "topic": f"t{n}"} for n in range(2)]
    corpus = write("corpus.jsonl", jsonl(records))
    expected = {(record["id"], record[name]) for record in records for name in ("text", "summary")}
    ravenry.run_index(ravenry.IndexConfig(corpus=corpus, out=tmp_path / "index"), spark)
    for source, settings in (tmp_path / "index", {}), (corpus, {"by": "topic"}):
        rows = ravenry.measure_memorization(spark, source, world.base, **settings).to_pandas("samples")
        assert set(zip(rows.document, rows.prefix + rows.suffix, strict=True)) == expected
    assert set(zip(rows.document, rows.group, strict=True)) == {("r0", "t0"), ("r1", "t1")}


def test_a_window_has_the_metadata_of_its_document(spark, world, write, tmp_path):
    rng = random.Random(7)
    records = [{"id": f"r{n}", "text": prose(rng, 10), "summary": prose(rng, 10), "license": f"l{n}"} for n in range(2)]
    page = f"<html><head><title>Herons</title></head><body><p>{prose(rng, 10)}</p></body></html>"
    corpus = [write("corpus.jsonl", jsonl(records)), write("page.html", page)]
    ravenry.run_index(ravenry.IndexConfig(corpus=corpus, out=tmp_path / "index"), spark)
    for source in corpus, tmp_path / "index":
        rows = ravenry.measure_memorization(spark, source, world.base).to_pandas("samples")
        found = {(row.document, *map(dict(row.meta).get, ("license", "title"))) for row in rows.itertuples()}
        assert found == {("r0", "l0", None), ("r1", "l1", None), ("page.html", None, "Herons")}


def test_conversations_go_through_the_chat_template(spark, world, write, tmp_path):
    folder = Path(shutil.copytree(world.opened[3:], tmp_path / "chat"))
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    turns = [
        {"from": "human", "value": "heron weir boat lamp river"},
        {"from": "gpt", "value": "raven night water cold nine"},
    ]
    corpus, model = write("chats.jsonl", jsonl([{"conversations": turns}])), f"hf:{folder}"

    def tested(source, **settings):
        row = ravenry.measure_memorization(spark, source, model, samples=1, **settings).to_pandas("samples").iloc[0]
        return reference(model)[0].decode([*row.prefix_ids, *row.suffix_ids])

    as_seen = "<s>[user] heron weir boat lamp river<s>[assistant] raven night water cold nine<s>"
    assert tested(corpus) == as_seen
    assert tested(corpus, chat=False) == "<s>heron weir boat lamp river\nraven night water cold nine"
    ravenry.run_index(ravenry.IndexConfig(corpus=corpus, lookup=True, out=tmp_path / "index"), spark)
    assert tested(tmp_path / "index") == as_seen
    with pytest.raises(ravenry.InputError, match="Leave out --roles"):
        tested(corpus, roles="assistant")
