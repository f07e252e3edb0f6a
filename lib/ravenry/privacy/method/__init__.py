"""The method, as functions that need no Spark."""
