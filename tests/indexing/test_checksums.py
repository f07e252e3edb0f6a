"""No damage to a shard changes an answer, and shards without checksums still open."""

import json
import random
import shutil

import pyarrow as pa
import pytest

from ravenry import InputError, build_index, open_index
from tests.trace.prose import json_lines, prose

DOCUMENTS = [prose(seed, 300) for seed in range(200)]


@pytest.fixture(scope="module")
def built(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checksums")
    (folder / "a.jsonl").write_text(json_lines({"id": f"d{row}", "text": own} for row, own in enumerate(DOCUMENTS)))
    (folder / "b.txt").write_text("\n".join(prose(seed, 10) for seed in range(200, 2000)))
    build_index(spark, [folder / "a.jsonl", folder / "b.txt"], folder / "index")
    return folder / "index"


@pytest.fixture
def index(built, tmp_path):
    return shutil.copytree(built, tmp_path / "index")


QUESTIONS = [
    lambda index: [index.count(text[:30]) for text in DOCUMENTS[::9]],
    lambda index: index.find("baba", 40),
    lambda index: index.next_tokens("babe", None),
    lambda index: index.documents_with(["babi", "babo babu"]),
    lambda index: index.longest_matches(" ".join(DOCUMENTS[::50])),
    lambda index: index.trace(" ".join([DOCUMENTS[7], *(prose(seed, 10) for seed in range(900, 910))])),
    lambda index: [index.document(name) for name in ("d3", "d150", "b.txt")],
]


def test_a_flipped_bit_is_refused_by_name_or_changes_nothing(index):
    rng, (shard,) = random.Random(0), index.glob("lookup/*/*.arrow")
    expected, original, refusals = [ask(open_index(index)) for ask in QUESTIONS], shard.read_bytes(), 0
    near_ends = [rng.randrange(3000) * rng.choice([1, -1]) for _ in range(50)]
    for place in [*rng.sample(range(len(original)), 150), *near_ends]:
        damaged = bytearray(original)
        damaged[place] ^= 1 << rng.randrange(8)
        shard.unlink()
        shard.write_bytes(damaged)
        for ask, answer in zip(QUESTIONS, expected, strict=True):
            try:
                assert ask(open_index(index)) == answer
            except InputError as error:
                assert str(shard) in str(error)
                refusals += 1
    assert 200 < refusals < 200 * len(QUESTIONS)  # a question checks only the blocks that it reads


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[::-1])])
def test_damaged_checksums_are_refused(cli, index, damage):
    (checksums,) = index.glob("lookup/*/*.checksums")
    damage(checksums)
    cli("count", "--index", index, "baba").refused(checksums, "missing or damaged")


def test_a_scan_of_the_text_checks_it_too(cli, index, write, tmp_path):
    (shard,) = index.glob("lookup/*/*.arrow")
    chunks = pa.ipc.open_file(data := shard.read_bytes()).get_batch(0)["chunks"].values.to_numpy().tobytes()
    damaged = bytearray(data)
    damaged[data.index(chunks) + len(chunks) // 2] ^= 4
    shard.write_bytes(damaged)
    arguments = "--benchmark", write("quiz.txt", DOCUMENTS[0]), "--rule", "gpt3", "--out", tmp_path / "out"
    cli("contamination", "--index", index, *arguments).refused(shard, "is damaged")


def test_a_shard_of_format_1_opens_and_takes_an_append(spark, index, write):
    expected, (shard,) = [ask(open_index(index)) for ask in QUESTIONS], index.glob("lookup/*/*.arrow")
    batch = pa.ipc.open_file(shard.read_bytes()).get_batch(0).replace_schema_metadata({"format": "1"})
    shard.unlink()
    shard.with_suffix(".arrow.checksums").unlink()
    with pa.ipc.new_file(str(shard), batch.schema) as writer:
        writer.write_batch(batch)
    manifest = json.loads((file := index / "ravenry-index.json").read_text())
    manifest["versions"][0]["lookup"]["format"] = 1
    del manifest["versions"][0]["lookup"]["shards"][0]["digest"]
    file.write_text(json.dumps(manifest))
    assert [ask(open_index(index)) for ask in QUESTIONS] == expected
    build_index(spark, write("c.txt", f"zebra {DOCUMENTS[0]}"), index, append=True)
    assert open_index(index).count(DOCUMENTS[0])["documents"] == 2
