"""The step of this audit in a joint one."""

from ravenry.contract.section import Section
from ravenry.contract.step import Provision
from ravenry.corpus.config import TokenizerSettings
from ravenry.corpus.index.config import CorpusChoice
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.runtime.errors import InputError


def plan_trace(section: Section) -> None:
    """It traces the generations that another audit provides, unless it has `generations` of its own."""
    provided, has_own = section.use("generations"), section.take("generations")
    texts = provided if provided and not has_own else Provision({}, {})
    with section.checking():
        if not provided and not has_own:
            raise InputError("There is nothing to trace. Add the novelty audit, or give this one `generations`.")
    fixed = dict.fromkeys((*CorpusChoice.model_fields, "text", "json_lines")) | section.planner.corpus_settings()
    if not _has_only_tokens(section):
        fixed = {name: value for name, value in fixed.items() if name not in TokenizerSettings.model_fields}
    section.report_from(section.step("trace", fixed, gathers={"generations": texts.steps}, defaults=texts.settings))


def _has_only_tokens(section: Section) -> bool:
    """Text is traced in plain words, whatever tokenizer the other audits use. An index and token files have no text."""
    config = section.planner.config
    if config.corpus and config.tokenizer.startswith("hf:"):
        with section.checking():
            run = section.planner.scratch_run()
            return bool(
                TextCorpus.open(section.session, config.corpus, config, Tokenizer.load(config), run).token_files
            )
    return bool(config.index)
