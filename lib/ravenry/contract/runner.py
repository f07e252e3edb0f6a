"""The runner does for every command what is not the job's own work.

That is the session, the check of the folder, the lock, stored work, the draft, the report, the swap and the ending.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, overload

import pyarrow as pa

from ravenry.contract.command import Command
from ravenry.contract.result import Output, Result, read_result
from ravenry.contract.stamps import input_locations
from ravenry.contract.tables import Table
from ravenry.models.config import MODEL_PACKAGES, LocalOptions
from ravenry.report.numbers import counted
from ravenry.report.page import render_page
from ravenry.report.terminal import print_line
from ravenry.runtime.answers import AnswerStore, Folder
from ravenry.runtime.config import Settings, TableFormat
from ravenry.runtime.errors import RavenryError
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.lock import run_lock
from ravenry.runtime.paths import folder_path
from ravenry.runtime.record import Run
from ravenry.runtime.results import RUN_FILE, Draft, ResultFolder, check_writable, read_run, summary_json, to_json
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import StoredTable

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

    from ravenry.models.interface import Backend, Method
    from ravenry.models.model import Model

T = TypeVar("T")
R = TypeVar("R", bound=Result, covariant=True)
C = TypeVar("C", bound=Settings, contravariant=True)

_RUN_DOCSTRING = """Run `ravenry {command.name}`. {command.help}

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.{settings.__name__}({example})
        ravenry.{name}(config, spark).summary
    """


class Job:
    """What a job works with. It takes the lock and opens the draft only when they are first needed.

    Attributes:
        session: Spark, which starts when it is first used.
        run: The record of this run.
        out: The result's folder. A function that returns its result in memory has none.
    """

    def __init__(
        self, command: Command, settings: Settings, spark: SparkSession | None, resume: Folder, held: ExitStack
    ) -> None:
        self.session = Session(spark, getattr(settings, "spark_conf", ()), brief=command.brief)
        self.run = Run(command.recorded_as or command.name, settings, command.packages, self.session)
        if command.prepare_session:
            resolve_name(command.prepare_session)(self.session, settings)
        self._command, self._settings, self._held = command, settings, held
        self._resume = None if resume is None else os.fspath(resume)
        self._is_locked = False
        self._draft: Draft | None = None
        self._answers: AnswerStore | None = None
        self._writing = held.enter_context(ExitStack())
        self._after_writing: list[Callable[[], None]] = []
        self._folder, self.out = self._checked_folder()

    def spark(self) -> SparkSession:
        return self.run.spark(self.session)

    def open_model(self, name: str, method: Method, options: LocalOptions) -> Model:
        """Check that the model is there and can do `method`."""
        from ravenry.models.model import open_backend

        with self.run.step("Checking the model"):
            backend = open_backend(name, method, options)
        return self.model(backend)

    def model(self, backend: Backend, store: bool = True) -> Model:
        """The back end at work in this run. If it may `store` its answers, a rerun asks only for what is missing."""
        from ravenry.models.model import Model

        self.run.packages += [name for name in MODEL_PACKAGES if name not in self.run.packages]
        return Model(backend, self.session, self.run, self.answers if store else None)

    @property
    def answers(self) -> AnswerStore | None:
        """Giving a function a `resume` folder asks for its answers to be reused, also those of an API."""
        folder = self.lock()
        if folder is not None and self._answers is None:
            self._answers = AnswerStore(self.session, folder, resumed=self._resume is not None)
        return self._answers

    def end_round(self) -> None:
        """Tell the store of answers, if it was used, that this run has all that it asked for."""
        if self._answers:
            self._answers.finish()

    def lock(self) -> str | None:
        """Keep other runs out of the folder for finished work, until this one ends. Returns it, if there is one."""
        folder = self._resume or self.out
        if folder is not None and not self._is_locked:
            self._held.enter_context(run_lock(self.session, folder))
            self._is_locked = True
        return folder

    def claim_folder(self) -> str:
        """Hold the folder, and mark it as ravenry's, for a job that leaves work in it before its result."""
        assert self._folder, "Only a job with a folder can claim it"
        self.lock()
        if read_run(self.session, self._folder.location) is None:
            with self._folder.writing(self.run):
                pass
        return self._folder.location

    @property
    def draft(self) -> Draft:
        """The result that is being written, for a job that writes as it goes."""
        assert self._folder, "Only a job with a folder has a draft"
        if self._draft is None:
            self._draft = self._writing.enter_context(self._folder.writing(self.run))
        return self._draft

    def write_table(self, table: Table, rows: pa.Table | DataFrame) -> StoredTable:
        """Write a table of the result now, and open it, so that later passes do not compute it again."""
        self.draft.write_table(table.name, rows)
        return StoredTable(self.session, self.draft.claim(f"tables/{table.name}"))

    def hold(self, resource: AbstractContextManager[T]) -> T:
        """Enter a context, and leave it when the command ends."""
        return self._held.enter_context(resource)

    def after_writing(self, action: Callable[[], None]) -> None:
        self._after_writing.append(action)

    def page(self, template: str, **values: Any) -> Callable[[], str]:
        """A report from a template, which lies in `templates/` beside the module of the command's settings."""
        package = self._command.settings.__module__.rpartition(".")[0]
        return partial(render_page, package, template, self.run, **values)

    @overload
    def finish(self, output: Output) -> Result: ...
    @overload
    def finish(self, output: Output, kind: type[R]) -> R: ...
    def finish(self, output: Output, kind: type[Result] = Result) -> Result:
        """Write the output if there is a folder, and make the result."""
        is_in_folder = self._command.in_place or self._draft is not None
        if self.out and output.writes:
            self._write(output)
        self.run.end()
        if not is_in_folder:
            return kind(self.session, self.run.as_json(), output)
        assert self.out
        return kind(self.session, read_result(self.session, self.out).record, output, self.out)

    def frame(self, output: Output) -> DataFrame:
        """The output's main table, for a function that returns a DataFrame."""
        result = self.finish(output)
        return result.table(result.table_names[0])

    def _checked_folder(self) -> tuple[ResultFolder | None, str | None]:
        out = getattr(self._settings, "out", None)
        format: TableFormat = getattr(self._settings, "format", "parquet")
        if not out:
            return None, None
        if self._command.in_place:
            self.session.delta |= format == "delta"
            check_writable(out)
            return None, folder_path(out)
        folder = ResultFolder(self.session, out, self.run.job, format, input_locations(self._settings))
        return folder, folder.location

    def _write(self, output: Output) -> None:
        if self._command.in_place:
            self._write_in_place(output)
            return
        with self.run.step("Writing the result"):
            output.write(self.draft, getattr(self._settings, "raven_files", False))
        self._writing.close()
        for action in self._after_writing:
            action()

    def _write_in_place(self, output: Output) -> None:
        assert self.out and output.page
        files = file_system(self.session, self.out)
        files.pipe_file(f"{self.out}/summary.json", summary_json(output.summary).encode())
        files.pipe_file(f"{self.out}/report.html", output.page().encode(errors="backslashreplace"))
        files.pipe_file(f"{self.out}/{RUN_FILE}", to_json(self.run.as_json()).encode())


@contextmanager
def open_job(command: Command, settings: Settings, spark: SparkSession | None, resume: Folder = None) -> Iterator[Job]:
    """A command's job, for the length of a block. If requests to a model failed, the block ends with an error."""
    with ExitStack() as held:
        job = Job(command, settings, spark, resume, held)
        yield job
        job.end_round()
    if not getattr(settings, "allow_failures", True):
        _stop_for_failures(job.run.skipped["failed_answers"], getattr(settings, "out", None))


@overload
def run_command(command: Command, config: Settings, spark: SparkSession | None) -> Result: ...
@overload
def run_command(command: Command, config: Settings, spark: SparkSession | None, kind: type[R]) -> R: ...
def run_command(command: Command, config: Settings, spark: SparkSession | None, kind: type[Result] = Result) -> Result:
    """Run a command from Python. The result is of the class `kind`."""
    return _run(command, config, spark, kind, in_terminal=False)


class RunFunction(Protocol[C, R]):
    def __call__(self, config: C, spark: SparkSession | None = None) -> R:
        """Run the command, with its flags as `config`. Without `spark`, the active session or a new one is used."""


def run_function(command: Command, settings: type[C], kind: type[R], example: str) -> RunFunction[C, R]:
    """A command's public `run_*` function. The `example` in its docstring has these arguments for the settings."""

    def run(config: Settings, spark: SparkSession | None = None) -> R:
        return run_command(command, config, spark, kind)

    name = "_".join(["run", *command.name.split()])
    run.__module__, run.__name__, run.__qualname__ = "ravenry", name, name
    run.__doc__ = _RUN_DOCSTRING.format(command=command, settings=settings, example=example, name=name)
    run.__annotations__ |= {"config": settings, "return": kind}
    return run


def run_in_terminal(command: Command, config: Settings) -> None:
    _run(command, config, None, Result, in_terminal=True)


def _run(command: Command, config: Settings, spark: SparkSession | None, kind: type[R], in_terminal: bool) -> R:
    with open_job(command, config, spark) as job:
        output = resolve_name(command.job)(job, config)
        result = job.finish(output, kind)
        if in_terminal:
            _show(output, config)
    if output.failure:
        raise output.failure(result)
    return result


def _show(output: Output, config: Settings) -> None:
    if output.terminal:
        output.terminal()
    out = getattr(config, "out", None)
    if out and output.writes and not getattr(config, "json_lines", False):
        print_line(f"Report: {os.path.join(out, 'report.html')}")


def _stop_for_failures(failed: int, out: str | None) -> None:
    if not failed:
        return
    if out is None:
        remedy = "Call it again with the same `resume` folder to retry only these, or pass allow_failures=True."
    else:
        remedy = (
            f"The rest of the result is in {out}. "
            "Run the command again to retry only these, or accept that with --allow-failures."
        )
    raise RavenryError(f"{counted(failed, 'request')} failed. {remedy}")
