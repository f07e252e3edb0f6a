"""Benchmarks. `make bench` runs them all; `make bench ARGS="novelty"` runs the named ones."""
