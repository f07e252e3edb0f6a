"""The work that runs on Spark.

The scan gives every item's exact overlaps. An alignment rides on it, or for a published rule follows it. The rule
(`contamination/method/`) turns the alignments in each document into findings. Tasks keep only each item's best place
and its counts, from which the driver grades it. The documents that hold flagged items come with those, up to a bound.
Beyond it they are a DataFrame that reads the same parts again.
"""
