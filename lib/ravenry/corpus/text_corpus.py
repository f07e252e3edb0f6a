"""A corpus of files, tables and DataFrames, tokenized as it is read."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ravenry.corpus.config import ReadSettings, TokenizerSettings
from ravenry.corpus.digest import Digest
from ravenry.corpus.hadoop_feeds import HadoopPlan
from ravenry.corpus.table_feeds import table_feed
from ravenry.corpus.token_files.finding import TokenFile, find_token_files
from ravenry.corpus.token_files.lines import LineTokens
from ravenry.corpus.token_files.reading import doubt_about
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Origin, tokenized_feed
from ravenry.corpus.units import Shapes, Unit, UnitReader, narrowed, plan_units
from ravenry.io import files, spark_tables
from ravenry.io.blocks import BLOCK_BYTES
from ravenry.io.chat import Turn
from ravenry.io.columns import Wanted
from ravenry.io.listing import File, Listing, check_unchanged, list_inputs
from ravenry.io.names import holds_records, suffixes
from ravenry.io.splits import SplitChoice
from ravenry.io.tree import matches_path
from ravenry.report.numbers import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.access import file_system, file_system_for_tasks
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.paths import common_folder, is_remote, local_path, store_of
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.runtime.tasks import Feed, unit_feed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_CHECKED_FOLDERS = 8


class _Plan(NamedTuple):
    """How the files reach the tasks. Every pass follows the same plan, since sources are named by their units."""

    stores: dict[str, FileSystem]
    units: list[Unit]
    through_hadoop: HadoopPlan


@dataclass
class TextCorpus:
    name: str
    tokenizer: Tokenizer
    settings: ReadSettings
    listing: Listing = field(default_factory=Listing)
    frames: dict[str, DataFrame] = field(default_factory=dict)
    """Tables and DataFrames, by the name that their sources get."""
    token_files: list[TokenFile] = field(default_factory=list)
    """Their files are in the listing too."""
    known_rows: DataFrame | None = None
    """Rows of an index. Table rows that are among them are left out."""
    known_tokens: int | None = None
    extras: tuple[str, ...] = ()
    """More columns for the records of `text_feeds`."""
    chat_template: Callable[[Sequence[Turn]], str] | None = None
    """What writes out a conversation as one model saw it."""
    every_field: bool = False
    """Whether the records of `text_feeds` also come `in_full`."""
    digest: Digest = field(default_factory=Digest, init=False)
    _named: tuple[str, ...] = ()
    _as_written: bool = False
    _shapes: Shapes = field(default_factory=Shapes)
    _line_tokens: LineTokens | None = None
    _plan: _Plan | None = None

    @classmethod
    def open(
        cls,
        session: Session,
        source: Sequence[str] | DataFrame,
        settings: ReadSettings,
        tokenizer: Tokenizer,
        run: Run,
        splits: SplitChoice | None = None,
        every_field: bool = False,
    ) -> TextCorpus:
        """List and check the corpus. Local files need no Spark for that."""
        if not isinstance(source, Sequence):
            corpus = cls("DataFrame", tokenizer, settings, frames={"DataFrame": source}, every_field=every_field)
            spark_tables.TableText.choose(source, corpus.name, corpus.reading.wanted)
            return corpus
        may_be_loose = settings.corpus_format in (None, "text", "html")
        listing = list_inputs(session, source, "corpus", splits or SplitChoice(settings.split), all_text=may_be_loose)
        named = tuple(map(local_path, source))
        corpus = cls(", ".join(source), tokenizer, settings, listing, every_field=every_field, _named=named)
        if not listing.tables and not any(file.size for file in listing.files):
            raise InputError(f"The corpus {corpus.name} is empty.")
        listing.tell(run, "corpus")
        if settings.corpus_format in (None, "tokens"):
            corpus.token_files, others = find_token_files(session, listing.files, settings.corpus_format == "tokens")
            listing.files = sorted({*others, *(file for own in corpus.token_files for file in own.files)})
        corpus._check_token_files(session, run)
        corpus._check_text_files(session, run)
        return corpus

    def _check_token_files(self, session: Session, run: Run) -> None:
        """Look at the first token file of each folder."""
        firsts = {own.name.rpartition("/")[0]: own for own in reversed(self.token_files)}
        for own in list(firsts.values())[-_CHECKED_FOLDERS:]:
            if not isinstance(self.settings, TokenizerSettings):
                raise InputError(
                    f"{own.name} holds token ids, and this command needs text. Give it the corpus as text."
                )
            if not self.tokenizer.definition:
                raise InputError(
                    f"{own.name} is named as a file of token ids. Name the tokenizer that wrote it, with --tokenizer "
                    "hf:NAME. If it is text, give --corpus-format text."
                )
            if self.settings.roles:
                raise InputError(f"{own.name} is not chat data, so --roles cannot choose in it. Leave out --roles.")
            self._line_tokens = lines = self._line_tokens or LineTokens(self.tokenizer)
            if doubt := doubt_about(own, file_system(session, own.name), lines, self.settings.token_width):
                run.warn(doubt)

    def _check_text_files(self, session: Session, run: Run) -> None:
        """Look at the first file of each format."""
        kinds: dict[str, list[str]] = {}
        for file in self._text_files:
            kinds.setdefault(self.settings.corpus_format or suffixes(file.path)[0] or "text", []).append(file.path)
        strays = [path for path in kinds.get("text", ()) if self.listing.loose.kind_of(path) == "data set"]
        if strays and (self.token_files or any(holds_records(paths[0]) for paths in kinds.values())):
            run.warn(f"The corpus mixes formats. Read as plain training text: {some(strays)}.")
        self._shapes.of(session, [paths[0] for paths in kinds.values()], self.reading)

    @property
    def reading(self) -> files.Reading:
        settings = self.settings
        wanted = Wanted(
            settings.text_column,
            settings.id_column,
            extras=self.extras,
            chat="document",
            roles=settings.roles,
            all_text=True,
            besides_named=settings.needs_all_text,
            every_field=self.every_field,
            keep=settings.kept_fields,
            chat_template=self.chat_template,
        )
        return files.Reading(
            wanted,
            settings.corpus_format,
            line_documents=settings.line_documents,
            cuts_at_spaces=self.tokenizer.cuts_at_spaces,
            unfinished=self.tokenizer.unfinished,
            skip_bad=settings.skip_bad_records,
            block_bytes=min(BLOCK_BYTES, max(1, (settings.split_bytes or 2 * BLOCK_BYTES) // 2)),
            encoding=settings.encoding_of_corpus,
            as_written=self._as_written,
            loose=self.listing.loose,
        )

    def fingerprint(self) -> dict[str, Any]:
        root = common_folder(file.path for file in self.listing.files)
        return {"name": self.name, "root": root, **self.listing.fingerprint(), **self.tokenizer.describe()}

    def leave_out_generations(self, run: Run) -> None:
        """Drop the generations that `run` has read, if a folder or a glob took them in. They would match themselves.

        A file that the user named as part of the corpus is meant to be there.
        """
        locations = {local_path(own["location"]) for own in run.inputs.get("generations", {}).values()}
        patterns = [location.split("/") for location in locations - set(self._named)]
        files = (file for file in self.listing.files if file.path not in self._named)
        inside = [file for file in files if any(_lies_in(file.path, levels) for levels in patterns)]
        if not inside:
            return
        self.listing.files = sorted(set(self.listing.files) - set(inside))
        if not self.listing.files and not self.listing.tables:
            raise InputError(f"The corpus {self.name} holds nothing but the generations. Give the training text.")
        names = some(file.path for file in inside)
        run.skip({"generation_files": len(inside)}, "The corpus's folder holds the generations", f"Left out: {names}.")

    @property
    def has_text(self) -> bool:
        return not self.token_files

    @property
    def is_local(self) -> bool:
        return not (self.frames or self.listing.tables or any(is_remote(file.path) for file in self.listing.files))

    def under(self, tokenizer: Tokenizer) -> TextCorpus:
        """The same corpus under another tokenizer. Token files have no other tokens than their own."""
        return self if self.token_files else replace(self, tokenizer=tokenizer, _plan=None)

    def in_whole_documents(self, session: Session) -> TextCorpus:
        """The same corpus with no document divided among tasks, and with a token file's ids as they are stored."""
        corpus = replace(self, _as_written=True, _line_tokens=copy(self._line_tokens), _plan=None)
        if corpus._line_tokens:
            corpus._line_tokens.as_stored = True
        if self.splits_documents(session):
            corpus.settings = self.settings.model_copy(update={"split_bytes": sys.maxsize})
        return corpus

    def splits_files(self, session: Session) -> bool:
        plan = self._planned(session)
        return any(unit.part.split for unit in plan.units) or bool(plan.through_hadoop.by_lines)

    def restricted(self, kept: Collection[str]) -> TextCorpus:
        """The same corpus with only these files and tables. A token file is kept whole if any of its ids are."""
        token_files = [own for own in self.token_files if any(piece.path in kept for piece in own.pieces)]
        kept_files = [file for file in self._text_files if file.path in kept]
        kept_files += [file for own in token_files for file in own.files]
        tables = [table for table in self.listing.tables if table.name in kept]
        listing = Listing(sorted(kept_files), tables, loose=self.listing.loose)
        frames = {name: frame for name, frame in self.frames.items() if name in kept}
        return replace(self, listing=listing, frames=frames, token_files=token_files, _plan=None)

    def tables(self, session: Session) -> dict[str, DataFrame]:
        """The corpus's tables, opened once."""
        for table in self.listing.tables:
            if table.name not in self.frames:
                self.frames[table.name] = spark_tables.open_table(session.get(), table)
        return self.frames

    def feeds(self, session: Session, only: Collection[Origin] | None = None) -> list[Feed]:
        feeds = self._feeds(session, self.reading, only)
        return [tokenized_feed(feed, self.tokenizer) for feed in feeds]

    def text_feeds(self, session: Session) -> list[Feed]:
        """Feeds of `Read` items, not tokenized. A file that is one document comes in pieces that end at line ends."""
        return self._feeds(session, replace(self.reading, cuts_at_spaces=False), None)

    def check_unchanged(self, session: Session, only: Collection[Origin] | None = None) -> None:
        """Call this after a pass, with the origins that it read."""
        names = None if only is None else {origin.part.file for origin in only}
        check_unchanged(session, [file for file in self.listing.files if names is None or file.path in names])

    def splits_documents(self, session: Session) -> bool:
        """Whether a file that is one document may be read in several parts."""
        plan = self._planned(session)
        shapes = [*(unit.shape for unit in plan.units if unit.part.split), *plan.through_hadoop.by_lines.values()]
        return not self.settings.line_documents and any(shape and shape.format == "text" for shape in shapes)

    def unit_reader(self, reading: files.Reading, stores: dict[str, FileSystem]) -> UnitReader:
        return UnitReader(reading, self.tokenizer, self._line_tokens, self.settings.token_width, stores)

    @property
    def _text_files(self) -> list[File]:
        of_tokens = {file.path for own in self.token_files for file in own.files}
        return [file for file in self.listing.files if file.path not in of_tokens]

    def _feeds(self, session: Session, reading: files.Reading, only: Collection[Origin] | None) -> list[Feed]:
        if not self.is_local:
            session.start()
        feeds, plan = [], self._planned(session)
        reader = self.unit_reader(reading, plan.stores)
        if units := plan.units if only is None else narrowed(plan.units, only):
            small = {"least_task_bytes": 1} if self.settings.split_bytes else {}
            feeds.append(unit_feed(units, [reader.weight(unit) for unit in units], reader.read, **small))
        feeds += plan.through_hadoop.feeds(session, reader, only)
        if feeds:
            feeds[0] = feeds[0]._replace(after=partial(self.check_unchanged, session, only))
        for name, frame in self.tables(session).items():
            ids = None if only is None else {origin.id for origin in only if origin.part.file == name}
            if ids is None or ids:
                feeds.append(table_feed(frame, name, reading, ids, self.known_rows))
        return feeds

    def _planned(self, session: Session) -> _Plan:
        if self._plan is None:
            split_bytes = self.settings.split_bytes
            samples = {store_of(file.path): file for file in self.listing.files}
            tried = {store: file_system_for_tasks(session, file.path, file.size) for store, file in samples.items()}
            stores = {store: opener for store, opener in tried.items() if opener is not None}

            def opened_by_tasks(wanted: bool) -> tuple[list[File], list[TokenFile]]:
                text_files = [file for file in self._text_files if (store_of(file.path) in stores) == wanted]
                return text_files, [own for own in self.token_files if (store_of(own.name) in stores) == wanted]

            reader = self.unit_reader(self.reading, stores)
            units = plan_units(session, *opened_by_tasks(True), reader, self._shapes, split_bytes)
            rest = HadoopPlan.of(session, *opened_by_tasks(False), self.reading, self._shapes, split_bytes)
            self._plan = _Plan(stores, units, rest)
        return self._plan


def _lies_in(path: str, levels: list[str]) -> bool:
    """Whether a path is the file with these levels, lies in that folder, or matches them as a glob."""
    names = path.split("/")
    return names[: len(levels)] == levels or matches_path(names, levels)
