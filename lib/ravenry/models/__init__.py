"""Generating, scoring and classifying on executors, with stored answers.

An audit gets a `model.Model` from `job.open_model(name, "generate", options)`, which checks it and starts no Spark. Its
methods are `generate`, `score`, `classify`, `predict` and `score_sentences`, and their types are in `interface`. The
last two take tokens from an `Encoder`, which knows the model's window without its weights. A settings class gains the
flags of a model by deriving from `DecodingOptions` or `ScoringOptions`.
"""
