"""The work that runs over the corpus or through a model."""
