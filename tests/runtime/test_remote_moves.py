"""Moving results on remote storage."""

import pytest

from ravenry.runtime import swap
from ravenry.runtime.errors import InputError, RavenryError
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.session import Session
from tests.brute_force import snapshot


@pytest.fixture
def remote(tmp_path):
    return f"viewfs://remote/files{tmp_path}"


def test_a_target_of_empty_folders_is_filled_and_one_with_files_is_refused(spark, remote, write, tmp_path):
    store = file_system(Session(spark), remote)
    write("new/table/part", "rows")
    (tmp_path / "target" / "table").mkdir(parents=True)
    store.mv(f"{remote}/new", f"{remote}/target")
    assert snapshot(tmp_path) == {"target/table/part": b"rows"}
    write("other/part", "more")
    with pytest.raises(InputError, match="which exists"):
        store.mv(f"{remote}/other", f"{remote}/target")


def test_the_earlier_result_is_kept_when_a_swap_cannot_be_undone(spark, remote, write, tmp_path, monkeypatch):
    store = file_system(Session(spark), remote)
    moves = [store.mv]

    def only_once(source, target):
        if not moves:
            raise InputError("The store went away.")
        moves.pop()(source, target)

    monkeypatch.setattr(store, "mv", only_once)
    write("run.json", "earlier")
    with pytest.raises(RavenryError, match=r"draft/\.ravenry-old"), swap.remote(store, remote, "draft") as staged:
        write("draft/run.json", "new")
        staged[1]({"run.json"})
    assert snapshot(tmp_path)["draft/.ravenry-old/run.json"] == b"earlier"
