"""Every notebook runs from top to bottom in Jupyter's own kernel. They share one, to start Spark only once."""

import os
from pathlib import Path

import nbformat
import pytest
from jupyter_client import KernelManager
from nbclient import NotebookClient

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb"))


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    manager = KernelManager(client_class="jupyter_client.asynchronous.AsyncKernelClient")
    alone = {name: value for name, value in os.environ.items() if not name.startswith("PYSPARK_GATEWAY")}
    manager.start_kernel(cwd=tmp_path_factory.mktemp("notebooks"), env=alone)
    yield manager
    manager.shutdown_kernel()


@pytest.mark.parametrize(
    "path",
    [pytest.param(path, marks=[pytest.mark.lengthy] if path.stem == "audit" else []) for path in NOTEBOOKS],
    ids=lambda path: path.stem,
)
def test_it_runs_and_shows_its_results(kernel, path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells), "Commit notebooks without their output."
    notebook.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))
    client = NotebookClient(notebook, km=kernel, timeout=900)
    try:
        client.execute()
    finally:
        client.kc.stop_channels()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pages = [output["data"]["text/html"] for output in outputs if "text/html" in output.get("data", ())]
    assert pages and all(page.startswith("<iframe") or "<td>" in page for page in pages), "A table is empty."
