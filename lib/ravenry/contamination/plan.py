"""The steps of this audit in a joint one."""

from ravenry.contamination.reading.benchmark import name_benchmarks
from ravenry.contamination.reading.scores import read_with_scores
from ravenry.contract.section import Section
from ravenry.corpus.index.index_corpus import open_corpus


def plan_contamination(section: Section) -> None:
    """It reads the joint audit's corpus, but keeps its own way to tokenize, on which its rule depends."""
    planner = section.planner
    step = section.step("contamination", planner.reading_settings(), defaults=planner.tokenizer_for_copies())
    with section.checking():
        if config := step.config:
            run = planner.scratch_run()
            open_corpus(section.session, config.corpus, config.index, config, run)
            read_with_scores(section.session, name_benchmarks(config.benchmark), config, run)
    section.report_from(step)
