"""Corpora that are published as token ids: Megatron and Pythia, OLMo, datatrove, nanoGPT and llm.c."""
