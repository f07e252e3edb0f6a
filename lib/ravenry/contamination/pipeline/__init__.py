"""The work that runs on Spark."""
