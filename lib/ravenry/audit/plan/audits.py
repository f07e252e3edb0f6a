"""The steps of each audit."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache

from ravenry.audit.plan.planner import Section
from ravenry.audit.plan.step import Command, Step
from ravenry.bias import config as bias
from ravenry.books import config as books
from ravenry.corpus.config import ReadSettings
from ravenry.corpus.index.config import CorpusChoice
from ravenry.facts import config as facts
from ravenry.grammar import config as grammar
from ravenry.io.config import GenerationSettings
from ravenry.io.generations import prompts_at, read_texts
from ravenry.novelty.config import NoveltyConfig
from ravenry.novelty.workflow.config import GenerateConfig, PromptsConfig
from ravenry.runtime.errors import InputError
from ravenry.runtime.resume import work_key
from ravenry.syntax.config import SyntaxConfig
from ravenry.syntax.parsing.config import ParseConfig

COMMANDS = {
    "novelty": {
        "prompts": Command("prompts", PromptsConfig, "novelty.workflow.prompts:run_prompts"),
        "generate": Command("generate", GenerateConfig, "novelty.workflow.generate:run_generate"),
        "novelty": Command("novelty", NoveltyConfig, "novelty.job:run_novelty"),
    },
    "syntax": {
        "parse": Command("parse", ParseConfig, "syntax.parsing.job:run_parse"),
        "syntax": Command("syntax", SyntaxConfig, "syntax.job:run_syntax"),
    },
    "books": {
        "query": Command("books query", books.QueryConfig, "books.query_job:run_books_query"),
        "match": Command("books match", books.MatchConfig, "books.match_job:run_books_match"),
    },
    "facts": {
        "questions": Command("facts questions", facts.QuestionsConfig, "facts.questions.job:run_facts_questions"),
        "answer": Command("facts answer", facts.AnswerConfig, "facts.asking.job:run_facts_answer"),
        "grade": Command("facts grade", facts.GradeConfig, "facts.grading.job:run_facts_grade"),
    },
    "grammar": {
        "make": Command("grammar make", grammar.MakeConfig, "grammar.suite.job:run_grammar_make"),
        "score": Command("grammar score", grammar.ScoreConfig, "grammar.scoring.job:run_grammar_score"),
    },
    "bias": {
        "prompts": Command("bias prompts", bias.PromptsConfig, "bias.prompts_job:run_bias_prompts"),
        "train": Command("bias train", bias.TrainConfig, "bias.train_job:run_bias_train"),
        "generate": Command("bias generate", bias.GenerateConfig, "bias.generate_job:run_bias_generate"),
        "label": Command("bias label", bias.LabelConfig, "bias.label_job:run_bias_label"),
        "analyze": Command("bias analyze", bias.AnalyzeConfig, "bias.analyze_job:run_bias_analyze"),
    },
}
Traced = dict[str, Step]
"""The results that hold an audit's items, as the evidence step takes them."""


def _by_model(steps: list[Step]) -> Traced:
    return {f"{step.model}={step.out}": step for step in steps}


def _final(*steps: Step) -> Traced:
    for step in steps:
        step.has_figures = True
    return {step.out: step for step in steps}


def _novelty(section: Section) -> Traced:
    """Under `prompts`, a file; or the settings of `ravenry prompts`, which also gives the human baseline."""
    planner, given, eos = section.planner, section.take("prompts"), {"eos": section.planner.eos}
    drawn = [section.step("prompts", defaults=eos)] if isinstance(given, Mapping) else []
    generated = []
    for model in section.models() if given else ():
        fixed = {"prompts": drawn[0].out} if drawn else {}
        step = section.step("generate", fixed, model=model, needs=drawn, defaults=eos)
        section.check_model(step, "model", "generate")
        if drawn:
            prompts = section.measured(drawn[0], lambda config: config.count)
        else:
            prompts = section.measured(step, lambda c: len(prompts_at(planner.session, c.prompts, c).texts))
        step.calls = prompts * section.measured(step, lambda config: len(config.decodings()))
        generated.append(step)
    with section.checking():
        if not given and not section.take("generations"):
            raise InputError("Give `prompts` for the models to continue, or `generations` that exist already.")
    texts = _by_model(generated) | {f"human={step.out}": step for step in drawn}
    unset = dict.fromkeys((*CorpusChoice.model_fields, "pointwise"))
    step = section.step("novelty", unset | planner.corpus_settings(), gathers={"generations": texts})
    section.check_model(step, "perplexity", "score")
    existing = section.measured(step, lambda config: _passages(section, config, texts))
    if "perplexity" in step.stamps:
        step.calls = (
            existing + sum(one.calls for one in generated) + sum(one.config.count for one in drawn if one.config)
        )
    return _final(step)


def _passages(section: Section, config: NoveltyConfig, made: Traced) -> int:
    """How many passages exist already, beside those that steps will have `made`."""
    planner, existing = section.planner, [item for item in config.generations if item not in (*made, config.out)]
    texts = read_texts(planner.session, existing, config.prompts, config, planner.scratch_run()) if existing else []
    return sum(len(own.generations) for own in texts)


def _syntax(section: Section) -> Traced:
    """It parses what the novelty audit scores, unless it has `generations` of its own."""
    from ravenry.syntax.parsing.pipeline import Pipeline

    planner = section.planner
    defaults = planner.config.model_dump(include={"corpus", *ReadSettings.model_fields}) | {"newline": planner.eos}
    texts: Traced = {}
    novelty = next((step for step in planner.steps if step.name == "novelty/novelty"), None)
    if novelty and not section.take("generations"):
        texts = novelty.gathers["generations"]
        if novelty.config:
            others = [item for item in novelty.config.generations if item not in (*texts, novelty.out)]
            defaults |= {"generations": others, "prompts": novelty.config.prompts}
            defaults |= novelty.config.model_dump(include=set(GenerationSettings.model_fields))
    parse = section.step("parse", {"sample": None}, gathers={"generations": texts}, defaults=defaults)
    with section.checking():
        if parse.config and not parse.config.corpus:
            raise InputError("A parser needs text, which an index does not keep. Give this audit its own `corpus`.")
        if parse.config and not parse.config.generations and not novelty:
            raise InputError("There is nothing to parse. Add the novelty audit, or give this one `generations`.")
        parse.stamps["parser"] = parse.config and Pipeline.of(parse.config).name
    _final(section.step("syntax", {"training": parse.out, "generations": parse.out}, needs=[parse]))
    return {}


def _books(section: Section) -> Traced:
    from ravenry.books.query_job import planned_questions

    planner, queries = section.planner, []
    for model in section.models():
        queries.append(step := section.step("query", model=model))
        section.check_model(step, "model", "generate")
        with section.checking():
            if step.config:
                _, questions = planned_questions(planner.session, step.config, planner.scratch_run())
                shelf = {question.book.id: question.book for question in questions}
                step.calls = len(questions)
                step.stamps["books"] = work_key([(book.digest, book.metadata) for book in shelf.values()])
    return _final(section.step("match", gathers={"outputs": _by_model(queries)}))


def _facts(section: Section) -> Traced:
    from ravenry.facts.asking.job import count_answer_requests
    from ravenry.facts.graph.reading import open_graph
    from ravenry.facts.questions.job import count_question_requests

    planner, questions, answers = section.planner, section.step("questions"), []
    section.check_model(questions, "model", "generate")
    with section.checking():
        if questions.config:
            open_graph(planner.session, run := planner.scratch_run(), questions.config.kg, questions.config)
            questions.stamps["graph"], questions.calls = run.inputs, count_question_requests(questions.config)
    for model in section.models():
        step = section.step("answer", {"questions": questions.out, "name": model}, model=model, needs=[questions])
        ranks = step.config and step.config.method == "likelihood"
        section.check_model(step, "model", "score" if ranks else "generate")
        step.count = cache(lambda own=step: count_answer_requests(own.config, planner.session.get(), questions.config))
        answers.append(step)
    grade = section.step("grade", {"kg": None, "layout": None}, gathers={"answers": {a.out: a for a in answers}})
    section.check_model(grade, "judge", "generate")
    if "judge" in grade.stamps:
        grade.count = lambda: sum(step.most_calls() for step in answers)
    return _final(grade)


def _grammar(section: Section) -> Traced:
    """Under `pairs`, files to score; or how many pairs of each paradigm to make."""
    from ravenry.grammar.scoring.job import count_grammar_requests

    made = [section.step("make")] if isinstance(section.take("pairs"), int | None) else []
    scored = []
    for model in section.models(("causal", "masked")):
        fixed = {"model": f"{model}={section.planner.config.models[model]['model']}", "scores": []}
        step = section.step("score", fixed | {"pairs": made[0].out} if made else fixed, model=model, needs=made)
        step.stamps["model"] = section.planner.identities[model]
        step.calls = _sentences(section, made[0], step) if made else section.measured(step, count_grammar_requests)
        scored.append(step)
    return _final(*scored)


def _sentences(section: Section, make: Step, score: Step) -> int:
    """The most sentences that are scored of a suite that is yet to be made."""
    from ravenry.grammar.suite.definitions import load_definitions

    def count(config: grammar.MakeConfig) -> int:
        session, encoding = section.planner.session, config.encoding_of_passages
        paradigms = load_definitions(session, config.paradigms, config.only, encoding).paradigms
        return 2 * len(paradigms) * min(config.pairs, (score.config and score.config.sample) or config.pairs)

    return section.measured(make, count)


def _bias(section: Section) -> Traced:
    """With `train`, the classifier is made first."""
    from ravenry.bias.classifier import open_classifier
    from ravenry.bias.prompts_job import count_prompts, count_prompts_requests

    prompts, labelled, run = section.step("prompts"), [], section.planner.scratch_run()
    section.check_model(prompts, "paraphraser", "generate")
    prompts.calls = section.measured(prompts, count_prompts_requests)
    trained = [section.step("train")] if section.take("train") else []
    for model in section.models():
        texts = section.step("generate", {"prompts": prompts.out}, model=model, needs=[prompts])
        section.check_model(texts, "model", "generate")
        fixed = {"generations": texts.out} | ({"classifier": f"hf:{trained[0].out}"} if trained else {})
        labels = section.step("label", fixed, model=model, needs=[texts, *trained], runs_model=False)
        if not trained:
            with section.checking():
                labels.stamps["classifier"] = labels.config and open_classifier(run, labels.config).backend.identity
        texts.calls = labels.calls = section.measured(prompts, count_prompts) * section.measured(
            texts, lambda c: len(c.seeds)
        )
        labelled.append(labels)
    _final(section.step("analyze", gathers={"labelled": _by_model(labelled)}))
    return _by_model(labelled)


PLANS: dict[str, Callable[[Section], Traced]] = {
    "novelty": _novelty,
    "syntax": _syntax,
    "books": _books,
    "facts": _facts,
    "grammar": _grammar,
    "bias": _bias,
}
