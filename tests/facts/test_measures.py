"""Scores, Self-BLEU and BERTScore against plain arithmetic and public implementations."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import word_tokenize
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

from ravenry.facts.config import FactsAnalyzeOptions, FactsScoreOptions
from ravenry.facts.method.scores import ScoredRows, VerdictScorer
from ravenry.facts.method.self_bleu import self_bleu
from ravenry.facts.pipeline.similarity import Similarity
from ravenry.facts.tables import VERDICTS
from ravenry.runtime.devices import Share
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run

WORDS = st.sampled_from(["was", "born", "in", "[MASK]", "Ada's", ".", "where?"])


@given(st.lists(st.lists(WORDS, max_size=9).map(" ".join), min_size=2, max_size=6))
def test_self_bleu_is_nltks(questions):
    texts = [word_tokenize(question, preserve_line=True) for question in questions]
    expected = [
        sentence_bleu(texts[:at] + texts[at + 1 :], text, (1 / 3,) * 3, SmoothingFunction().method1)
        for at, text in enumerate(texts)
    ]
    assert self_bleu(questions) == pytest.approx(expected, abs=1e-12)


def test_bert_score_is_the_authors(tiny, tmp_path):
    import bert_score
    import transformers

    from ravenry.models.hf.similarity import bert_scores

    pairs = [("a raven answers", "the heron waits by the cold river"), ("rain", "rain"), ("no boat came", "nine boats")]
    words = sorted({word for pair in pairs for text in pair for word in text.split()})
    vocabulary = {word: id for id, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    transformers.BertTokenizer(vocabulary, model_max_length=32).save_pretrained(tmp_path)
    transformers.set_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "initializer_range": 0.2}
    config = transformers.BertConfig(vocab_size=len(vocabulary), intermediate_size=64, **shape)
    transformers.BertForMaskedLM(config).save_pretrained(tmp_path)
    ours = Similarity(FactsAnalyzeOptions(model=f"hf:{tmp_path}", layer=2))
    scores = [finished.result[0] for finished in bert_scores(ours.backend, ours.layer, pairs, Share())]
    # The package takes any path that holds "t5" for a T5 model, so it gets a relative one.
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        expected = bert_score.score(*map(list, zip(*pairs, strict=True)), model_type=".", num_layers=2, batch_size=1)[2]
    assert scores == pytest.approx(expected.tolist(), abs=1e-5)
    assert scores[1] == pytest.approx(1) and scores[0] < 0.99
    with pytest.raises(InputError, match="has 2 layers"):
        Similarity(FactsAnalyzeOptions(model=tiny("masked"), layer=3))


def scorer(*rows):
    usual = {"model": "m", "context": "none", "generator": "g", "relation": "r", "answer_type": "single_answer"}
    usual |= {"question": "", "invalid": False, "rule": "any"}
    table = pa.Table.from_pylist([usual | {"id": str(at)} | row for at, row in enumerate(rows)], VERDICTS.schema)
    scored = ScoredRows()
    scored.add(table[:1])
    scored.add(table[1:])
    return VerdictScorer(scored, FactsScoreOptions())


def verdicts(correct, incorrect, abstain, **fields):
    kinds = ["correct"] * correct + ["incorrect"] * incorrect + ["abstain"] * abstain
    return [{"verdict": kind, **fields} for kind in kinds]


def test_precision_recall_and_f1():
    summary = scorer(
        *verdicts(3, 0, 1),
        *verdicts(0, 1, 0, answer_type="multiple_answer", invalid=True),
        *verdicts(0, 0, 1, answer_type="binary_answer", relation="s"),
    ).summary("m")
    assert [summary[key] for key in ("size", "precision", "recall", "f1", "invalid")] == [6, 75, 50, 60, 1]
    assert [summary["by_relation"]["s"][key] for key in ("precision", "recall", "f1", "f1_interval")] == [0, 0, 0, None]
    assert (summary["by_type"]["short_answer"]["recall"], summary["by_type"]["single_answer"]["recall"]) == (60, 75)


def test_intervals_resample_subjects():
    independent = scorer(*verdicts(200, 200, 0)).summary("m")["recall_interval"]
    assert independent == pytest.approx([50 - 4.9, 50 + 4.9], abs=0.6)
    alike = [row | {"subject_id": str(at // 25)} for at, row in enumerate(verdicts(200, 200, 0))]
    assert scorer(*alike).summary("m")["recall_interval"] == pytest.approx([25, 75], abs=6.3)


def test_context_effects_are_paired():
    swayed = [
        {"id": id, "context": "antifactual", "verdict": verdict}
        for id, verdict in (("0", "incorrect"), ("1", "abstain"), ("3", "correct"), ("unpaired", "correct"))
    ]
    effect = scorer(*verdicts(3, 1, 0), *swayed).summary("m")["context_effects"]["antifactual"]
    assert [effect[key] for key in ("questions", "correct_without", "lost", "gained")] == [3, 2, 2, 1]
    assert effect["recall_change"] == pytest.approx(-100 / 3)


def test_a_model_that_lacks_a_file_is_reported():
    run = Run("test", FactsScoreOptions())
    scorer(*verdicts(1, 0, 0), *verdicts(1, 0, 0, relation="s"), *verdicts(1, 0, 0, model="n")).warn_of_gaps(run)
    assert run.warnings == ["In the context none, n lacks answers that others have: g s single_answer."]
