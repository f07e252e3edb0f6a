"""`ravenry demo`: the novelty audit on the bundled sample."""

from ravenry.novelty.config import DemoConfig, NoveltyConfig
from ravenry.novelty.jobs.novelty import print_summary as print_summary
from ravenry.novelty.jobs.novelty import run_novelty
from ravenry.novelty.result import NoveltyResult
from ravenry.sample import novelty_inputs


def run_demo(config: DemoConfig) -> NoveltyResult:
    return run_novelty(NoveltyConfig(**novelty_inputs(), **config.model_dump()))


def warm_up(folder: str) -> None:
    run_novelty(NoveltyConfig(**novelty_inputs(), random_counts=True, out=folder))
