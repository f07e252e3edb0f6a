"""The method, as plain functions that need no Spark."""
