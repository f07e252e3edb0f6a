"""The one guarded reader for corpora, prompts and generations. It needs Spark only for remote files and tables."""
