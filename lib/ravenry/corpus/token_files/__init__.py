"""Corpora that are published as token ids: Megatron and Pythia, OLMo, datatrove, nanoGPT and llm.c.

- Megatron, GPT-NeoX and Pythia have a `.bin`, or numbered pieces, and an `.idx` with the ids' width and the documents.
- datatrove has `.ds`, with the documents in `.ds.index` and the width in `.ds.metadata`.
- OLMo and Dolma have `.npy` with no header, and a `.csv.gz` with the documents and their ids.
- llm.c has `.bin` with a header. Its documents lie between special tokens.
- nanoGPT has `.bin` alone, with ids of 2 bytes if the vocabulary fits and the ids agree.
- NumPy's `.npy` has a document in each row, or between special tokens.

Where nothing gives the width, `--token-width` must. `--corpus-format tokens` reads files of other names as bare ids. An
id outside the vocabulary stops the job, as does a file that disagrees with its index or header, and
`--skip-bad-records` skips neither. One document may have 134 million tokens.

The start of one file per folder, in up to eight folders, is decoded and tokenized again. If the ids do not come back, a
warning says that the tokenizer seems to be the wrong one.

`--casefold` and `--eos` need the text, so they decode and tokenize all of it, which is far slower. `contamination`
folds case unless it is given `--no-casefold`. `parse` and `grammar vocab` need text, and take no token files.
"""
