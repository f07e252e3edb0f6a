"""The model layer: generating, scoring and classifying on executors, with stored answers. Start at `model.Model`."""
