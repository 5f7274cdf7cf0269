"""How lock treats servers: logins, redirects and failures."""

import base64
import threading

import pytest

from gpu_runfiles._lock import web
from support.locker import new_locker
from support.packages import sha256
from support.server import serve
from support.vendor_sites import publish_deb

LOGIN = "Basic " + base64.b64encode(b"me:s3cret/@").decode()


@pytest.fixture
def locker(tmp_path, monkeypatch):
    return new_locker(tmp_path, monkeypatch)


def archive_at(address):
    return {"kind": "archive", "url": f"{address}/sdk.tar"}


def with_login(address):
    return address.replace("://", "://me:s3cret%2F%40@")


def answer(request, status, body=b"", **headers):
    request.send_response(status)
    for name, value in headers.items():
        request.send_header(name.replace("_", "-"), value)
    request.end_headers()
    request.wfile.write(body)
    return True


def demand_login(request):
    return request.headers["Authorization"] != LOGIN and answer(request, 401)


@pytest.mark.parametrize("place", ["url", "mirror", "netrc"])
def test_a_login_is_used_and_never_shown(locker, site, monkeypatch, capsys, place):
    publish_deb(site.folder, "a", "1", {})
    site.intercept = demand_login
    source = {"kind": "apt", "url": site.url, "suite": "jammy", "packages": ["a"]}
    assert "HTTP 401. Check the address, and the login" in locker.refusal(source)
    if place == "url":
        source["url"] = with_login(site.url)
    elif place == "mirror":
        monkeypatch.setenv("GPU_RUNFILES_MIRROR_APT", with_login(site.url))
    else:
        (locker.folder / "netrc").write_text("machine 127.0.0.1 login me password s3cret/@\n")
    assert locker.lock(source)["a"]["url"].startswith(site.url)
    shown = locker.refusal(source | {"suite": "absent"}) + capsys.readouterr().err
    assert "s3cret" not in shown + locker.file.read_text()


def test_a_mistyped_login_is_not_shown(locker, site):
    message = locker.refusal(archive_at(site.url.replace("://", "://me:s3cret/more@")))
    assert "percent-encode" in message
    (locker.folder / "netrc").write_text("machine 127.0.0.1 login me s3cret\n")
    site.intercept = demand_login
    message += locker.refusal(archive_at(site.url))
    assert "netrc" in message
    assert "s3cret" not in message


def test_a_login_follows_redirects_only_on_its_own_server(locker, site, tmp_path):
    seen = []
    with serve(tmp_path / "other") as other:
        (other.folder / "sdk.tar").write_text("content")
        other.intercept = lambda request: seen.append(request.headers["Authorization"])
        hops = {"/sdk.tar": "/moved", "/moved": f"{other.url}/sdk.tar"}
        site.intercept = lambda request: (
            demand_login(request) or answer(request, 302, Location=hops[request.path])
        )
        locker.lock(archive_at(with_login(site.url)))
    assert seen == [None]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda request: answer(request, 503), "HTTP 503"),
        (lambda request: answer(request, 200, b"\n<!DOCTYPE html><p>Log in"), "an HTML page"),
        (
            lambda request: answer(request, 200, b"cut", Content_Length="9"),
            "3 bytes read, 6 more expected",
        ),
        (lambda request: True, "closed connection"),
    ],
)
def test_a_failing_server_gets_three_attempts(locker, site, fault, cause):
    (site.folder / "sdk.tar").write_text("content")
    site.intercept = fault
    message = locker.refusal(archive_at(site.url))
    assert f"{site.url}/sdk.tar" in message
    assert cause in message
    assert len(site.requests) == 3
    site.intercept = lambda request: len(site.requests) < 6 and fault(request)
    assert locker.lock(archive_at(site.url))["sdk"]["sha256"] == sha256(site.folder / "sdk.tar")


def test_a_stalled_server_is_given_up(locker, site, monkeypatch):
    monkeypatch.setattr(web, "STALL_SECONDS", 0.05)
    over = threading.Event()
    site.intercept = lambda request: over.wait()
    try:
        assert f"{site.url}/sdk.tar in 3 attempts: timed out" in locker.refusal(
            archive_at(site.url)
        )
    finally:
        over.set()


def test_an_absent_file_is_asked_for_once(locker, site):
    assert "HTTP 404" in locker.refusal(archive_at(site.url))
    assert len(site.requests) == 1


def test_a_folder_named_t_is_no_conda_token(locker, site):
    (site.folder / "t/tools").mkdir(parents=True)
    (site.folder / "t/tools/sdk.tar").write_text("content")
    address = f"{site.url}/t/tools"
    assert locker.lock(archive_at(address))["sdk"]["url"] == f"{address}/sdk.tar"
