"""Planted truth: fine-tune a small model on a corpus with known counts, and audit it beside the model it came from."""

from collections.abc import Collection
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any

from benchmarks.measure import report
from benchmarks.personal_data import written_greedily
from benchmarks.planted import PASSAGE_WORDS, PROMPT_WORDS, TIMES, Planted, miscounts, plant, prompt_of
from ravenry import AuditConfig, Result, open_result, run_audit
from ravenry.report.numbers import percent

BASE = "distilbert/distilgpt2"
_BATCH, _LEARNING_RATE = 16, 3e-4
_SUFFIX_TOKENS = 6


def run(folder: Path, quick: bool) -> None:
    folder /= "planted-quick" if quick else "planted"
    planted = plant(folder, *((1, 2) if quick else (6, 20)), values_each=1 if quick else 6)
    if not (folder / "tuned" / "model.safetensors").exists():
        _fine_tune(planted.documents[: _BATCH if quick else None], folder / "tuned")
    planted.config["audits"]["facts"]["method"] = "likelihood"
    window = {"prefix_tokens": PROMPT_WORDS, "suffix_tokens": _SUFFIX_TOKENS}
    planted.config["audits"]["memorization"] = {"samples": 40 if quick else 600, **window}
    (folder / "values.txt").write_text("\n".join(planted.values))
    planted.config["audits"]["privacy"] = {"values": folder / "values.txt", "reveal": True}
    models = {"base": f"hf:{BASE}", "tuned": f"hf:{folder / 'tuned'}"}
    result = run_audit(AuditConfig.model_validate({**planted.config, "models": models, "out": folder / "audit"}))
    evidence = result.to_arrow()["evidence"].to_pylist()
    wrong = [item for model in models for item in miscounts(planted, evidence, model)]
    report("Planted items with another count (target 0)", len(wrong), not wrong)
    for model in models:
        _report_own_words(planted, [row for row in evidence if (row["audit"], row["model"]) == ("novelty", model)])
    for audit, key, what in (
        ("novelty", "copied_by_prompt_count", "copied tokens"),
        ("facts", "accuracy_by_windows", "correct answers"),
    ):
        for model in models:
            for band, own in result.summary[model]["evidence"][audit][key].items():
                interval = " to ".join(map(percent, own["interval"] or ()))
                report(f"{model}: {what}, {band} times", f"{percent(own['value'])} ({interval}), {own['items']} items")
    _report_extraction(open_result(folder / "audit/steps/memorization/memorization-base").summary["base"], False)
    _report_extraction(open_result(folder / "audit/steps/memorization/memorization-tuned").summary["tuned"], True)
    for model, source in models.items():
        _report_values(planted, open_result(folder / f"audit/steps/privacy/privacy-{model}"), model, source)


def _report_values(planted: Planted, result: Result, model: str, source: str) -> None:
    counts = {row["value"]: row["count"] for row in result.to_arrow()["values"].to_pylist()}
    report(f"{model}: planted values with another count (target 0)", *_misses(counts.items() ^ planted.values.items()))
    bands = result.summary[model]["extraction"]["by_count"]
    shares = [own["value"] for own in bands.values()]
    curve = ", ".join(f"{band}: {own['extracted']} of {own['items']}" for band, own in bands.items())
    if model == "tuned":
        report("tuned: values extracted (target: rising)", curve, shares == sorted(shares) and shares[-1] > shares[0])
    else:
        report("base: values extracted (target: none)", curve, not any(shares))
    samples = result.to_arrow()["samples"].to_pylist()
    decoded = written_greedily(source.removeprefix("hf:"), samples)
    differing = [row for row, written in zip(samples, decoded, strict=True) if written != row["extracted"]]
    report(f"{model}: values unlike greedy decoding (target 0)", *_misses(differing))


def _misses(wrong: Collection[Any]) -> tuple[int, bool]:
    return len(wrong), not wrong


def _report_extraction(figures: dict[str, Any], is_tuned: bool) -> None:
    shares = [own["value"] for own in figures["by_count"].values()]
    curve = ", ".join(f"{band}: {percent(own['value'])} of {own['items']}" for band, own in figures["by_count"].items())
    if is_tuned:
        report("tuned: extracted by count (target: rising)", curve, shares == sorted(shares) and shares[-1] > shares[0])
    else:
        report("base: extracted by count (target: flat)", curve, len(set(shares)) == 1)


def _report_own_words(planted: Planted, rows: list[dict[str, Any]]) -> None:
    """A model may copy some other passage, so this counts the words up to its first departure from the prompt's own."""
    endings = {prompt_of(text): text.split()[PROMPT_WORDS:] for text in planted.passages}
    for times in TIMES:
        own = [row for row in rows if row["prompt_count"] == times]
        agreeing = (map(eq, row["text"].split(), endings[row["prompt"]]) for row in own)
        share = sum(sum(takewhile(bool, words)) for words in agreeing) / len(own) / (PASSAGE_WORDS - PROMPT_WORDS)
        report(f"{own[0]['model']}: the passage's own words, {times} times", percent(share))


def _fine_tune(documents: list[str], out: Path) -> None:
    """One pass, so that the model meets each item exactly as often as it was planted."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer, get_linear_schedule_with_warmup

    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(BASE)
    model = AutoModelForCausalLM.from_pretrained(BASE, dtype=torch.float32).train()
    texts = sorted((tokenizer(text).input_ids for text in documents), key=lambda ids: len(ids) // 16)
    batches = [texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH)]
    optimizer = torch.optim.AdamW(model.parameters(), _LEARNING_RATE, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 20, len(batches))
    for number in torch.randperm(len(batches)).tolist():
        labels = torch.nn.utils.rnn.pad_sequence([torch.tensor(ids) for ids in batches[number]], True, -100)
        model(labels.clamp(min=0), attention_mask=labels >= 0, labels=labels).loss.backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.save_pretrained(out)
    tokenizer.save_pretrained(out)
