"""N-gram novelty: how much of a model's text was copied, and from where. After McCoy et al. (RAVEN)."""

from ravenry.contract.audit import Audit
from ravenry.contract.command import START_SECTION, Command
from ravenry.generation import GENERATE, PROMPTS
from ravenry.novelty import items
from ravenry.novelty.config import DemoConfig, NoveltyConfig
from ravenry.novelty.headlines import HEADLINES

_NOVELTY = Command(
    "novelty",
    NoveltyConfig,
    "ravenry.novelty.jobs.novelty:run_novelty",
    "Measure how much generated text was copied, and from where.",
    tables=[items.SPANS, items.PASSAGES],
    headlines=HEADLINES,
    units="ravenry.novelty.units:read_units",
)
_DEMO = Command(
    "demo",
    DemoConfig,
    "ravenry.novelty.jobs.demo:run_demo",
    "Run the novelty audit on the bundled sample.",
    START_SECTION,
    warm_up="ravenry.novelty.jobs.demo:warm_up",
)

AUDIT = Audit(
    "novelty",
    commands=[_NOVELTY, _DEMO],
    steps=[PROMPTS, GENERATE, _NOVELTY],
    plan="ravenry.novelty.plan:plan_novelty",
    headlines=HEADLINES,
    tracer="ravenry.novelty.evidence:NoveltyTracer",
    provides=["generations"],
)
