"""Fetching from private mirrors, from folders, and with the network gone."""

import base64
import json
import shutil
import uuid

import pytest

from support.packages import publish_wheel
from support.vendor_sites import publish_redist

PASSWORD = "s3cret/word"
ESCAPED = "s3cret%2Fword"


def require_password(request) -> bool:
    expected = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
    if request.headers["Authorization"] == expected:
        return False
    request.send_response(401)
    request.send_header("WWW-Authenticate", "Basic")
    request.end_headers()
    return True


def publish(site, kind: str, url: str) -> tuple:
    """Returns an archive that no cache has seen, and a gpu.yaml for it."""
    contents = {"share/file": uuid.uuid4().bytes}
    source = {"kind": kind, "url": url, "packages": ["cuda_cudart"]}
    if kind == "pypi":
        archive = publish_wheel(site.folder, "cuda-cudart", "1", contents)
    else:
        archive = publish_redist(site.folder, "12.8.1", "cuda_cudart", contents)
        source["version"] = "12.8.1"
    return archive, json.dumps({"sdks": {"cuda": {"sources": [source]}}})


def with_password(site, password: str = ESCAPED) -> str:
    return site.url.replace("://", f"://me:{password}@")


@pytest.mark.parametrize("kind", ["redist", "pypi"])
def test_a_password_comes_from_netrc(workspace, site, tmp_path, kind):
    _, wishes = publish(site, kind, with_password(site))
    site.intercept = require_password
    assert "s3cret" not in json.dumps(workspace.lock(wishes))
    assert "401" in workspace.bazel("build", "@cuda", fails=True).stderr
    (tmp_path / "netrc").write_text(f"machine 127.0.0.1 login me password {PASSWORD}\n")
    workspace.bazel("build", "@cuda", env={"NETRC": tmp_path / "netrc"})


@pytest.mark.parametrize("kind", ["redist", "pypi"])
def test_a_mirrors_password_reaches_no_message(workspace, site, kind):
    workspace.lock(publish(site, kind, site.url)[1], "--no-urls")
    site.intercept = require_password
    variable = f"GPU_RUNFILES_MIRROR_{kind.upper()}"
    wrong = {variable: with_password(site, "s3cret-but-wrong")}
    message = workspace.bazel("build", "@cuda", env=wrong, fails=True).stderr
    assert variable in message
    assert "s3cret" not in message
    workspace.bazel("build", "@cuda", env={variable: with_password(site)})


@pytest.mark.parametrize("kind", ["redist", "pypi"])
@pytest.mark.parametrize("flags", [[], ["--no-urls"]])
def test_distdir(workspace, site, tmp_path, kind, flags):
    archive, wishes = publish(site, kind, site.url)
    workspace.lock(wishes, *flags)
    (tmp_path / "dist").mkdir()
    shutil.move(archive, tmp_path / "dist")
    site.requests.clear()
    workspace.bazel("build", "@cuda", f"--distdir={tmp_path / 'dist'}")
    assert site.requests == []


@pytest.mark.parametrize("kind", ["redist", "pypi"])
def test_file_addresses_and_then_the_repository_cache(workspace, site, kind):
    workspace.lock(publish(site, kind, site.folder.as_uri())[1])
    workspace.bazel("build", "@cuda")
    shutil.rmtree(site.folder)
    workspace.bazel("clean", "--expunge")
    workspace.bazel("build", "@cuda")
    assert (workspace.repository("cuda.linux-x86_64") / "share/file").stat().st_size == 16


def test_a_mirror_is_asked_before_the_locked_address(workspace, site, tmp_path):
    workspace.lock(publish(site, "redist", site.url)[1])
    mirror = shutil.copytree(site.folder, tmp_path / "mirror")
    site.requests.clear()
    workspace.bazel("build", "@cuda", env={"GPU_RUNFILES_MIRROR_REDIST": mirror.as_uri()})
    assert site.requests == []
