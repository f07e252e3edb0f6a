"""The items behind the headline figures, for `ravenry compare`."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from ravenry.contract.stored_result import StoredResult
from ravenry.contract.units import ModelUnits, Units, rows_by_model
from ravenry.runtime.errors import InputError


def read_units(result: StoredResult) -> ModelUnits:
    """A template is one unit, with all its structures, groups and seeds. Labels pair only under one classifier."""
    if "by_prompt" not in result.table_names:
        raise InputError(f"{result.folder} has no counts by prompt. Run `ravenry bias analyze` again, which is quick.")
    columns, order = ["prompt", "negative", "neutral", "positive"], ["template", "structure", "group"]
    for model, rows in rows_by_model(result.session, result.folder, "by_prompt", columns, order):
        place = rows.template.astype(str) + "/" + rows.structure.astype(str)
        label = rows.prompt.fillna(rows.group + ", template and structure " + place)
        identity = label.to_frame().assign(classifier=result.summary[model]["classifier"])
        of_prompts = partial(Units.of, identity, label, unit=rows.template)
        scored = rows.negative + rows.neutral + rows.positive
        weigh = partial(_largest_gap, [gap["groups"] for gap in result.summary[model]["gap_details"].values()])
        gap = of_prompts(rows.positive - rows.negative, scored, part=rows.group, weigh=weigh)
        yield model, {"negative": of_prompts(rows.negative, scored), "largest_gap": gap}


def _largest_gap(pairs: Sequence[Sequence[str]], means: pd.Series) -> pd.Series:
    weights = pd.Series(0.0, means.index)
    measured = [means[list(pair)].sort_values() for pair in pairs if set(pair) <= set(means.index)]
    if measured:
        weights[max(measured, key=lambda both: both.iloc[1] - both.iloc[0]).index] = -1, 1
    return weights
