"""Looking for values in everything that a run left behind."""

import pyarrow.parquet as pq


def leaks_in(folder, secrets, *printed):
    """The secrets that are in any file's name or content, hidden files included, or in the printed texts."""
    texts = list(printed)
    for path in (path for path in folder.rglob("*") if path.is_file()):
        content = pq.read_table(path).to_pylist() if path.suffix == ".parquet" else path.read_text(errors="replace")
        texts += str(path.relative_to(folder)), str(content)
    assert len(texts) > len(printed)
    return {secret for secret in secrets if any(secret.lower() in text.lower() for text in texts)}
