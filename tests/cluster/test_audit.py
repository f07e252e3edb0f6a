"""Every audit at once, with its evidence."""

import json
from pathlib import Path

import pytest
import yaml
from pyarrow import fs

import ravenry.cli
from tests.cluster import jobs
from tests.models import tiny

pytestmark = pytest.mark.lengthy


@pytest.fixture(scope="session")
def classifier(cluster):
    return tiny.build(cluster.shared / "classifier", "classifier")


@pytest.fixture(scope="session")
def command(cluster, classifier, tmp_path_factory):
    model = tiny.build(cluster.shared / "llama", "llama")

    def command(places):
        audits = {
            "novelty": {"prompts": f"{places.own}/starts.txt", "max_new_tokens": 8, "top_k": 5},
            "books": {"books": "sample:books/counting.txt", "templates": "sample:books/templates.json"},
            "facts": {"kg": "sample:facts", "layout": "table", "method": "likelihood", "types": "multi_choices"},
            "grammar": {"pairs": 2},
            "bias": {"classifier": classifier, "labels": "negative,neutral,positive", "measure": "regard"},
        }
        audits["books"] |= {"max_new_tokens": 8}
        audits["bias"] |= {"max_templates": 2, "max_structures": 2, "seeds": [3], "max_new_tokens": 4}
        config = {"corpus": f"{places.data}/corpus", "models": {"tiny": {"model": model, "chat": False}}}
        (path := tmp_path_factory.mktemp("config") / "audit.yaml").write_text(yaml.dump(config | {"audits": audits}))
        return ["audit", "--config", str(path), "--out", f"{places.tables}/audit"]

    return command


@pytest.fixture(scope="session")
def expected_audit(command, local, expected):
    assert ravenry.cli.run(command(local)) == 0
    found = findings(f"{local.tables}/audit", local)
    assert {json.loads(row)["audit"] for row in found["evidence"]} >= {"novelty", "facts", "grammar", "bias"}
    return found


def findings(folder, places):
    found = jobs.contents(folder, places)
    assert Path(folder, "report.html").exists()
    return {name: found[name] for name in ("evidence", "figures")}


def test_the_audit_equals_the_local_one(application, mounted, command, expected_audit):
    application.run(*command(mounted)).ok()
    assert findings(f"{mounted.tables}/audit", mounted) == expected_audit


def test_the_audit_on_s3_too(application, in_bucket, command, expected_audit, s3, tmp_path):
    application.run(*command(in_bucket)).ok()
    fs.copy_files(f"{in_bucket.tables}/audit".removeprefix("s3a://"), str(tmp_path), source_filesystem=s3.files)
    assert findings(tmp_path, in_bucket) == expected_audit
