"""The work that runs on Spark or through a model."""
