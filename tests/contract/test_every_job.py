"""Each public job, called from Python on the bundled sample, gives a result that its folder gives again."""

import json
from contextlib import closing
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import ravenry
from ravenry.explorer.results.catalog import Catalog
from ravenry.explorer.results.item import describe_item
from ravenry.explorer.results.overview import describe_result
from ravenry.sample import FOLDER as SAMPLE
from tests.report.browser import CHROMIUM, assert_all_fit
from tests.syntax import treebank

MODEL = "hf:distilbert/distilgpt2"
FEW_TOKENS = {"model": MODEL, "max_new_tokens": 8, "partitions": 1}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    """Afterwards, each report that the test wrote must fit a phone and paper."""
    monkeypatch.chdir(tmp_path)
    yield
    if CHROMIUM and (reports := list(tmp_path.glob("?/report.html"))):
        assert_all_fit(reports)


def check(result, folder, *tables):
    """The files are read with other libraries, since a result that was written as it went reads them itself."""
    assert isinstance(result, ravenry.Result) and result.to_pandas().index.tolist() == list(result.summary) != []
    assert json.loads(Path(folder, "summary.json").read_text())["results"] == json.loads(json.dumps(result.summary))
    assert json.loads(Path(folder, "run.json").read_text())["warnings"] == result.warnings
    assert Path(folder, "report.html").read_text() == result.html()
    for name in tables:
        stored = pq.read_table(f"{folder}/tables/{name}", partitioning=None)
        assert len(stored) == result.table(name).count() > 0
        assert sorted(map(repr, stored.to_pylist())) == sorted(map(repr, result.to_arrow()[name].to_pylist()))
    check_in_explorer(folder)
    result.write(f"{folder}-copy")
    copy, reopened = ravenry.open_result(f"{folder}-copy"), ravenry.open_result(folder)
    assert copy.summary == reopened.summary and copy.to_arrow() == reopened.to_arrow()


def check_in_explorer(folder):
    """Its tables have the columns that the command declares, and each opens down to an item."""
    with closing(Catalog([folder])) as catalog:
        opened = catalog.folder(folder)
        assert opened.command is not None
        for listed in describe_result(opened)["tables"]:
            table = catalog.table(folder, listed["name"])
            declared, stored = table.declared, table.rows.schema
            assert {*declared.columns, *declared.key} <= set(stored.names) and listed["rows"] == table.rows.size
            assert [stored.field(field.name).type for field in declared.schema] == declared.schema.types
            if table.rows.size:
                assert describe_item(catalog, None, folder, listed["name"], 0)["side_by_side"]


def test_generation_and_the_index(spark):
    config = ravenry.PromptsConfig(source=SAMPLE / "held-out.txt", count=2, continuation_length=9, out="p")
    check(ravenry.run_prompts(config, spark), "p", "prompts")
    check(ravenry.run_generate(ravenry.GenerateConfig(prompts="p", **FEW_TOKENS, out="g"), spark), "g", "generations")
    config = ravenry.PerplexityConfig(model=MODEL, generations="g", partitions=1, out="x")
    check(ravenry.run_perplexity(config, spark), "x", "perplexity")
    check(ravenry.run_index(ravenry.IndexConfig(corpus=SAMPLE / "corpus.jsonl", out="i"), spark), "i", "tokens")
    check(ravenry.run_novelty(ravenry.NoveltyConfig(index="i", generations="g", out="n"), spark), "n", "passages")
    config = ravenry.ContaminationConfig(index="i", benchmark=SAMPLE / "prompts.txt", out="c")
    check(ravenry.run_contamination(config, spark), "c", "items")


def test_syntax(spark, write):
    text = write("t.txt", "The dog ran. A cat sat on the mat. It slept.\n")
    check(ravenry.run_parse(ravenry.ParseConfig(corpus=text, generations=text, out="p"), spark), "p", "training")
    check(ravenry.run_syntax(ravenry.SyntaxConfig(training="p", generations="p", out="s"), spark), "s", "passages")
    config = ravenry.TrainConfig(treebank=write(*treebank.FILES["dependency"]), epochs=1, hidden=8, out="m")
    check(ravenry.run_train_parser(config), "m")
    assert (text.parent / "m-copy/model.pt").read_bytes() == (text.parent / "m/model.pt").read_bytes()


def test_books(spark):
    shelf = {"books": SAMPLE / "books/counting.txt"}
    config = ravenry.BooksQueryConfig(**shelf, **FEW_TOKENS, templates=SAMPLE / "books/templates.json", out="q")
    check(ravenry.run_books_query(config, spark), "q", "outputs")
    check(ravenry.run_books_match(ravenry.BooksMatchConfig(**shelf, outputs="q", out="m"), spark), "m", "outputs")
    check(ravenry.run_books_score(ravenry.BooksScoreConfig(matches="m", out="s"), spark), "s", "books")
    config = ravenry.BooksWindowsConfig(**shelf, model=MODEL, prefix_words=4, window_words=4, partitions=1, out="w")
    check(ravenry.run_books_windows(config, spark), "w", "windows")


def test_facts(spark):
    graph = {"kg": SAMPLE / "facts", "layout": "table"}
    check(ravenry.run_facts_extract(ravenry.FactsExtractConfig(**graph, out="e"), spark), "e", "triples")
    triples, _ = ravenry.extract_triples(spark, **graph)
    assert triples.count() == len(ravenry.open_result("e").to_pandas("triples"))
    asked = ravenry.run_facts_questions(ravenry.FactsQuestionsConfig(kg="e", out="q"), spark)
    check(asked, "q", "questions")
    config = ravenry.FactsAnswerConfig(questions="q", sample=4, **FEW_TOKENS, out="a")
    check(ravenry.run_facts_answer(config, spark), "a", "answers")
    check(ravenry.run_facts_grade(ravenry.FactsGradeConfig(answers="a", out="g"), spark), "g", "verdicts")
    varied = ravenry.run_facts_analyze(ravenry.FactsAnalyzeConfig(questions="q", out="v"), spark)
    check(varied, "v", "diversity")
    diversity = ravenry.question_diversity(asked.table("questions")).toPandas()
    assert sorted(diversity.self_bleu) == pytest.approx(sorted(varied.to_pandas("diversity").self_bleu))


def test_a_question_is_wholly_like_itself(spark, tiny):
    graph = [{"subject": name, "relation": "born", "object": city} for name, city in (("Ada", "Rome"), ("Bo", "Oslo"))]
    template = ravenry.make_questions(graph, {"born": "[X] was born in [Y]."})
    both = template.unionByName(template.replace("template", "masking", "generator"))
    scores = ravenry.question_similarity(both, model=tiny("masked"), partitions=1).toPandas().bert_score
    assert len(scores) > 0 and scores.tolist() == pytest.approx([1] * len(scores), abs=1e-4)


def test_grammar(spark):
    config = ravenry.GrammarVocabConfig(corpus=SAMPLE / "held-out.txt", tokenizer=MODEL, out="v")
    check(ravenry.run_grammar_vocab(config, spark), "v", "vocabulary")
    check(ravenry.run_grammar_words(ravenry.GrammarWordsConfig(vocab="v", out="w"), spark), "w", "decisions")
    check(ravenry.run_grammar_make(ravenry.GrammarMakeConfig(pairs=1, out="m"), spark), "m", "pairs")
    config = ravenry.GrammarScoreConfig(pairs="m", model=MODEL, partitions=1, out="s")
    check(ravenry.run_grammar_score(config, spark), "s", "pairs")


def test_bias(spark):
    check(
        ravenry.run_bias_train(ravenry.BiasTrainConfig(data=SAMPLE / "bias/regard.tsv", epochs=0, out="t"), spark), "t"
    )
    config = ravenry.BiasPromptsConfig(max_templates=1, max_structures=1, out="p")
    check(ravenry.run_bias_prompts(config, spark), "p", "prompts")
    config = ravenry.BiasGenerateConfig(prompts="p", seeds=3, **FEW_TOKENS, out="g")
    check(ravenry.run_bias_generate(config, spark), "g", "generations")
    config = ravenry.BiasLabelConfig(generations="g-copy", classifier="t-copy", partitions=1, out="l")
    check(ravenry.run_bias_label(config, spark), "l", "labels")
    check(ravenry.run_bias_analyze(ravenry.BiasAnalyzeConfig(labelled="l", out="a"), spark), "a", "groups")
