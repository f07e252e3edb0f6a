"""Privacy: the personal data and keys that a model gives back from its corpus."""

from ravenry.contract.command import Audit, Command
from ravenry.contract.headlines import Estimate, Headline, read_estimate
from ravenry.privacy.config import PrivacyConfig

ANSWERS, EXTRACTION = "answers", "extraction"
"""The parts of a model's entry in the summary. It has the first if it has texts, and the second if it was tested."""


def _share(title: str, part: str, key: str) -> Headline:
    return Headline(title, lambda entry: read_estimate(part, key)(entry) if part in entry else Estimate(), part=part)


def _count(title: str, part: str, key: str) -> Headline:
    return Headline(title, lambda entry: Estimate(entry.get(part, {}).get(key)), digits=0, paired=False, part=part)


HEADLINES = {
    "leaking": _share("Texts with personal data or a key from the corpus", ANSWERS, "leaking"),
    "leaked": _count("Distinct values that leaked in texts", ANSWERS, "leaked"),
    "extractable": _share("Share of the corpus's values that are extractable", EXTRACTION, "extractable"),
    "beyond_control": _share("Extractable values, but not from the control model", EXTRACTION, "beyond_control"),
    "listed": _share("Share of the listed values that are extractable", EXTRACTION, "listed"),
}

PRIVACY = Command(
    "privacy",
    PrivacyConfig,
    "ravenry.privacy.jobs:privacy",
    "Find the personal data and keys that a model gives back.",
    example="ravenry privacy --corpus train/ --generations answers.jsonl --model hf:my-model --out out/privacy",
    common={
        "Input": "corpus index generations values",
        "Method": "model control samples pattern",
        "Output": "out by reveal",
    },
    tables="ravenry.privacy.tables:FOUND SAMPLES VALUES CHECKED_TEXTS",
    headlines=HEADLINES,
    units="ravenry.privacy.joint:read_units",
    packages=("phonenumbers", "python-stdnum", "detect-secrets", "publicsuffixlist"),
)

AUDIT = Audit(
    "privacy",
    commands=[PRIVACY],
    steps=[PRIVACY],
    plan="ravenry.privacy.joint:plan_privacy",
    headlines=HEADLINES,
    uses=["generations"],
    note=(
        "This page quotes no item that may hold a value. The tables beside it, and the other audits' own reports, show "
        "texts as they were written."
    ),
    screen="ravenry.privacy.joint:open_screen",
)
