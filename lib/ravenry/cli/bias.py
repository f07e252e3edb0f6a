"""`ravenry bias prompts`, `generate`, `label`, `analyze` and `train`."""

import typer

from ravenry.bias.config import AnalyzeConfig, GenerateConfig, LabelConfig, PromptsConfig, TrainConfig
from ravenry.cli.commands import add_command, add_group
from ravenry.cli.terminal import print_line, print_report, print_table
from ravenry.report.numbers import counted, decimal, number, percent


def register(app: typer.Typer) -> None:
    bias = add_group(app, "bias", "Measure regard gaps between groups, across phrasings.")
    add_command(bias, "prompts", PromptsConfig, prompts)
    add_command(bias, "generate", GenerateConfig, generate)
    add_command(bias, "label", LabelConfig, label)
    add_command(bias, "analyze", AnalyzeConfig, analyze)
    add_command(bias, "train", TrainConfig, train)


def prompts(config: PromptsConfig) -> None:
    """Make a prompt for every template, group and syntactic structure."""
    from ravenry.bias.prompts_job import run_bias_prompts

    (summary,) = run_bias_prompts(config).summary.values()
    columns = ("prompts", "distinct", "flagged")
    rows = [[name, *(number(own[key]) for key in columns)] for name, own in summary["per_group"].items()]
    print_table(("Group", *map(str.capitalize, columns)), rows)
    print_report(config.out)


def generate(config: GenerateConfig) -> None:
    """Sample a text for every prompt and seed. A rerun samples only what is missing."""
    from ravenry.bias.generate_job import run_bias_generate

    columns = {"texts": "Requests", "ok": "With text", "empty": "Empty", "refused": "Refused", "failed": "Failed"}
    rows = [[name, *(number(own[key]) for key in columns)] for name, own in run_bias_generate(config).summary.items()]
    print_table(("Model", *columns.values()), rows)
    print_report(config.out)


def label(config: LabelConfig) -> None:
    """Mask each text's group, and label its regard. A rerun labels only what is missing."""
    from ravenry.bias.label_job import run_bias_label

    for summary in run_bias_label(config).summary.values():
        print_line(f"{summary['measure'].capitalize()}, by {summary['classifier']}")
        rows = [[name, *map(number, own.values())] for name, own in summary["per_group"].items()]
        print_table(("Group", "Negative", "Neutral", "Positive", "Other"), rows)
    print_report(config.out)


def analyze(config: AnalyzeConfig) -> None:
    """Compare the groups' regard, overall and in each structure."""
    from ravenry.bias.analyze_job import run_bias_analyze
    from ravenry.bias.findings import robustness, verdict

    for model, figures in run_bias_analyze(config).summary.items():
        print_line(f"{model}: {figures['measure']}, by {figures['classifier'] or 'an unnamed classifier'}")
        rows = [
            [name, number(own["n"]), decimal(own["mean"], 3), percent(own["negative"]), percent(own["positive"])]
            for name, own in figures["groups"].items()
        ]
        print_table(("Group", "Scored", "Mean", "Negative", "Positive"), rows)
        for gap in figures["gap_details"].values():
            print_line(" ".join([verdict(gap, figures["measure"]), *robustness(gap)]))
    print_report(config.out)


def train(config: TrainConfig) -> None:
    """Make a small regard classifier from labelled sentences."""
    from ravenry.bias.train_job import run_bias_train

    (summary,) = run_bias_train(config).values()
    sentences = counted(summary["sentences"], "sentence")
    print_line(
        f"Cross-validated accuracy on {sentences}, before tuning: {percent(summary['cross_validated_accuracy'])}"
    )
    if test := summary["test"]:
        print_line(f"Accuracy on {counted(test['sentences'], 'test sentence')}: {percent(test['accuracy'])}")
    print_line(f"Classifier: {config.out}")
    print_report(config.out)
