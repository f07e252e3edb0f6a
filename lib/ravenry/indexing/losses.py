"""What an index holds that its corpus no longer has. Only `--replace` may drop it, and an append may not keep it."""

from __future__ import annotations

from ravenry.corpus.index.manifest import Manifest
from ravenry.corpus.index.storage import TOKENS, Tables
from ravenry.corpus.table_feeds import row_keys
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.indexing.survey import missing_files
from ravenry.report.numbers import counted, some
from ravenry.runtime.session import Session


def lost_by_rebuilding(session: Session, corpus: TextCorpus, index: Manifest, tables: Tables) -> str | None:
    """What a new build from the corpus would drop, in words; None if it would only repeat or extend the old one."""
    if len(index.versions) > 1:
        return f"its versions {some([str(version.version) for version in index.versions])}"
    (version,) = index.versions
    if files := missing_files(session, corpus.listing.files, version.files):
        return f"{counted(len(files), 'file')} that the corpus lacks or has in another state ({some(files)})"
    if names := [name for name in version.tables if name not in corpus.tables(session)]:
        return f"the rows of {some(names)}"
    return _deleted_rows(session, corpus, index, tables, version.tables)


def outdated_content(session: Session, corpus: TextCorpus, index: Manifest, tables: Tables) -> str | None:
    """What an append would wrongly keep, in words. A DataFrame has no name, so each is taken for new rows."""
    named = {file.path for file in corpus.listing.files}
    indexed = [file for version in index.versions for file in version.files if file.path in named]
    paths = {file.path for file in indexed}
    if files := missing_files(session, [file for file in corpus.listing.files if file.path in paths], indexed):
        return f"the old text of {some(files)}, which has changed since it was indexed"
    indexed_tables = {name for version in index.versions for name in version.tables}
    names = [table.name for table in corpus.listing.tables if table.name in indexed_tables]
    return _deleted_rows(session, corpus, index, tables, names)


def _deleted_rows(
    session: Session, corpus: TextCorpus, index: Manifest, tables: Tables, names: list[str]
) -> str | None:
    for name in names:
        frame, stored = corpus.tables(session)[name], tables.frame(index, TOKENS)
        id, row = row_keys(frame, name, corpus.reading)
        present = frame.select(id.alias("document"), row.alias("row"))
        if deleted := stored.where(stored["file"] == name).join(present, ["document", "row"], "left_anti").count():
            return f"{counted(deleted, 'row')} that {name} no longer has, or has with another text"
    return None
