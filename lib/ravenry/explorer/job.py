"""`ravenry serve`: open what was named, listen, and answer until interrupted."""

from __future__ import annotations

import socket
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.corpus.config import FOLDING_TOKENIZERS
from ravenry.explorer import ServeConfig
from ravenry.indexing.reader import Index, open_index
from ravenry.io.whole_files import text_of
from ravenry.report.terminal import print_line
from ravenry.runtime import progress
from ravenry.runtime.errors import InputError, require
from ravenry.runtime.paths import local_path

_SECONDS_TO_FINISH = 3
"""How long a request that is under way may hold up the end."""


def serve(job: Job, config: ServeConfig) -> Output:
    for package in ("duckdb", "fastapi", "uvicorn"):
        require(package, "explorer", "The explorer")
    import uvicorn

    from ravenry.explorer.access import Access
    from ravenry.explorer.application import build_application
    from ravenry.explorer.results.catalog import Catalog

    example = _read_example(config.example) if config.example else None
    with progress.shown_on(None), closing(Catalog(config.results)) as catalog, _listen(config) as listener:
        index = _ready_index(config.index) if config.index else None
        address, port = listener.getsockname()[:2]
        access = Access.of(address, [config.host], config.allow_host)
        application = build_application(access, index, catalog, example)
        settings = uvicorn.Config(
            application,
            log_level="warning",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        catalog.prepare_in_background()
        with suppress(KeyboardInterrupt):  # it is how a server ends, and no failure
            print_line(f"The explorer is at {access.url(port)}")
            if config.allow_host or not access.address.is_loopback:
                print_line("That address holds the token. Nothing is encrypted, so use it only on a trusted network.")
            print_line("Press Ctrl+C to stop it.")
            uvicorn.Server(settings).run([listener])
    return Output(terminal=partial(print_line, "The explorer has stopped."))


def _read_example(location: str) -> str:
    try:
        return text_of(location, Path(local_path(location)).read_bytes()).strip()
    except OSError as error:
        raise InputError(f"Cannot read the example {location}: {error.strerror}.") from None


def _ready_index(location: str) -> Index:
    """The first questions load or compile the kernels, which a reader should not wait for."""
    index = open_index(location)
    if index.tokenizer in FOLDING_TOKENIZERS:  # or else a trace reads the whole index
        index.trace("one " * 30)
    index.count("one")
    return index


def _listen(config: ServeConfig) -> socket.socket:
    family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
    try:
        listener = socket.create_server((config.host, config.port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {config.host}, port {config.port}: {str(error.strerror).partition(' (')[0]}. "
            "Choose another --port or --host."
        ) from None
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
