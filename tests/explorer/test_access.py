"""Whom the server answers, what it reads, and how it starts and ends."""

import os
import socket

import psutil
import pytest

import ravenry
from ravenry.explorer.access import TOKEN_VARIABLE, Access
from tests.explorer.served import serving


def test_it_listens_on_loopback_alone_and_needs_its_token_there_too(served):
    listening = [own for own in psutil.Process(served.process.pid).net_connections() if own.status == "LISTEN"]
    assert [own.laddr.ip for own in listening] == ["127.0.0.1"]
    for path in ("/", "/api/count?q=a", "/api/results", "/files/traced/report.html"):
        served.request(path, {"Authorization": ""}).refused(401, "token")
    page = served.request("/")
    assert page.status == 200 and "default-src 'none'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize("path", ["/", "/api/results", "/files/traced/report.html"])
def test_other_sites_are_refused(served, path):
    own = f"localhost:{served.port}"
    assert served.request(path, {"Host": own, "Origin": f"http://{own}"}).status == 200
    for host in ("other.example", "localhost.other.example", "other.example@localhost", "192.0.2.1", ""):
        served.request(path, {"Host": host}).refused(403, "--allow-host")
    for origin in ("http://other.example", "null", "http://localhost:1", f"http://{own}.other.example"):
        served.request(path, {"Host": own, "Origin": origin}).refused(403, "other sites")
    assert served.request(path, {"Sec-Fetch-Site": "cross-site"}).status == (403 if "api" in path else 200)


def test_only_the_given_folders_are_read(served, material):
    report = served.request("/files/traced/report.html")
    assert report.body == (material / "traced/report.html").read_bytes()
    assert report.headers["Content-Security-Policy"].startswith("sandbox ")
    beside = material / "index/run.json"
    for path in ("index/run.json", "traced/../index/run.json", "traced/%2e%2e/index/run.json", f"traced/{beside}"):
        served.request(f"/files/{path}").refused(404)
    served.request("/../job.py").refused(404)
    served.get("result", result=str(material / "index")).refused(404)
    served.get("document", document="parrot.txt", file=str(material / "parrot.txt")).refused(400, "has no document")


def test_a_large_request_is_refused(served):
    headers = {"Content-Type": "application/json"}
    assert served.request("/api/trace", headers | {"Content-Length": str(2**20 + 1)}, b"").status == 413
    assert served.request("/api/trace", headers, iter([b" " * 2**20, b"{}"])).status == 413


def test_another_name_requires_the_token_and_the_end_leaves_nothing_behind(material, tmp_path):
    variables = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE} | {
        "TMPDIR": str(tmp_path)
    }
    with serving("--allow-host", "lab.example", material / "traced", env=variables) as server:
        token = server.token
        for path in ("/", "/?token=wrong", "/api/results", f"/api/results?token={token}", "/files/traced/report.html"):
            server.request(path, {"Authorization": "Bearer wrong"}).refused(401, "token")
        welcome = server.request(f"/?token={token}", {"Host": "lab.example"})
        assert welcome.status == 303 and "HttpOnly" in welcome.headers["Set-Cookie"]
        for proof in (
            {"Cookie": welcome.headers["Set-Cookie"].partition(";")[0], "Authorization": ""},
            {"Authorization": f"Bearer {token}"},
        ):
            assert server.request("/api/rows?result=traced&table=texts", proof).json()["total"] == 6
            server.request("/api/count?q=a", proof).refused(400, "--index")
            server.request("/", proof | {"Host": "other.example"}).refused(403)
        assert list(tmp_path.rglob("rows.arrow"))
    assert server.process.returncode == 0 and list(tmp_path.iterdir()) == []


def test_every_address_requires_a_token(monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)
    assert len(Access.of("::1").token) >= 32
    for address in ("0.0.0.0", "::", "192.0.2.1"):
        access = Access.of(address)
        assert len(access.token) >= 32 and access.token != Access.of(address).token and not access.accepts("")
        assert access.knows_host("192.0.2.1:80") and not access.knows_host("other.example")
    monkeypatch.setenv(TOKEN_VARIABLE, "a-token-of-my-own")
    assert Access.of("127.0.0.1").url(1) == "http://127.0.0.1:1/?token=a-token-of-my-own"
    monkeypatch.setenv(TOKEN_VARIABLE, "short")
    with pytest.raises(ravenry.InputError, match="at least 16"):
        Access.of("0.0.0.0")


def test_mistakes_are_refused_at_the_start(cli, material, tmp_path):
    cli("serve").refused("--index")
    cli("serve", tmp_path).refused(tmp_path, "--out")
    cli("serve", "s3://bucket/result").refused("only local folders")
    cli("serve", "--port", 0, "--index", material / "traced").refused("is not an index")
    cli("serve", "--example", tmp_path / "none.txt", material / "traced").refused("none.txt")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        cli("serve", "--port", taken.getsockname()[1], material / "traced").refused("in use", "--port")
