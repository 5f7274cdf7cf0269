"""`gpu-runfiles lock`, against an index and a channel on loopback."""

import base64
import json
import resource
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.commands import REPOSITORY, refusal, run
from support.packages import publish_conda, publish_wheel, sha256
from support.server import Site

each_kind = pytest.mark.parametrize("kind", ["pypi", "conda"])


@dataclass
class Project:
    cli: Path
    folder: Path
    site: Site
    kind: str

    @property
    def file(self) -> Path:
        return self.folder / "gpu.lock.json"

    @property
    def address(self) -> str:
        return f"{self.site.url}/packages"

    def publish(self, name, version="1.0", needs=(), machine="x86_64") -> Path:
        folder = self.site.folder / "packages"
        if self.kind == "pypi":
            tag = f"py3-none-manylinux_2_17_{machine}"
            return publish_wheel(folder, name, version, {}, needs, tag)
        subdir = "linux-64" if machine == "x86_64" else f"linux-{machine}"
        return publish_conda(folder, name, version, {}, needs, subdir)

    def source(self, *packages, address=None, **more) -> dict:
        key = "url" if self.kind == "pypi" else "channel"
        return {"kind": self.kind, key: address or self.address, "packages": packages, **more}

    def wish(self, *sources, **more) -> None:
        wishes = {"sdks": {"sdk": {"sources": sources}}, **more}
        (self.folder / "gpu.yaml").write_text(json.dumps(wishes, indent=2))

    def lock(self, *flags, **options) -> str:
        return run([self.cli, "lock", *flags], cwd=self.folder, **options).stderr

    def refusal(self, *flags, **options) -> str:
        """Returns the message of a failure, which must leave the folder as it was."""
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        message = refusal([self.cli, "lock", *flags], cwd=self.folder, **options)
        assert {path: path.read_bytes() for path in self.folder.iterdir()} == before
        return message

    def archives(self, platform="linux-x86_64") -> dict[str, dict]:
        pins = json.loads(self.file.read_bytes())["sdks"]["sdk"]["platforms"][platform]["pins"]
        return {archive["name"]: archive for each in pins for archive in each["archives"]}

    def versions(self) -> dict[str, str]:
        return {name: archive["version"] for name, archive in self.archives().items()}


@pytest.fixture
def kind() -> str:
    return "conda"


@pytest.fixture
def project(cli, tmp_path, site, kind, monkeypatch) -> Project:
    """Wishes for blas, which needs runtime and tool. tool needs helper."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    (tmp_path / "project").mkdir()
    project = Project(cli, tmp_path / "project", site, kind)
    project.publish("blas", needs=["runtime <2", "tool"])
    project.publish("tool", needs=["helper"])
    for name in ("runtime", "helper", "fft"):
        project.publish(name)
    project.wish(project.source("blas"))
    return project


@each_kind
def test_pins_the_newest_dependencies_that_fit(project):
    fitting = project.publish("runtime", "1.10")
    project.publish("runtime", "2.0")
    project.lock()
    assert project.versions() == {"blas": "1.0", "helper": "1.0", "runtime": "1.10", "tool": "1.0"}
    assert project.archives()["blas"]["depends"] == ["runtime", "tool"]
    assert project.archives()["runtime"] == {
        "name": "runtime",
        "version": "1.10",
        "source": project.kind,
        "type": fitting.suffix[1:],
        "path": fitting.name if project.kind == "pypi" else f"linux-64/{fitting.name}",
        "sha256": sha256(fitting),
        "url": f"{project.site.url}/{fitting.relative_to(project.site.folder)}",
        "license": "MIT",
    }
    assert not [path for path in project.site.requests if path.endswith((".whl", ".conda"))]


@each_kind
def test_exclude_drops_a_dependency_and_what_only_it_needs(project):
    project.wish(project.source("blas", exclude=["Tool", "runtme"]))
    said = project.lock()
    assert set(project.archives()) == {"blas", "runtime"}
    assert project.archives()["blas"]["depends"] == ["runtime"]
    assert "runtme" in said
    assert "Did you mean runtime?" in said
    assert "tool" not in said


@each_kind
def test_each_platform_gets_its_own_archives(project):
    project.publish("fft", "1.5", machine="aarch64")
    project.wish(project.source("fft"), platforms=["linux-aarch64", "linux-x86_64"])
    project.lock()
    assert project.archives("linux-aarch64")["fft"]["version"] == "1.5"
    assert project.versions() == {"fft": "1.0"}


@each_kind
def test_same_wishes_give_the_same_bytes(project):
    project.wish(project.source("blas", "fft"))
    project.lock(env={"PYTHONHASHSEED": 1})
    first, inode = project.file.read_bytes(), project.file.stat().st_ino
    project.site.requests.clear()
    assert "up to date" in project.lock()
    assert (project.file.stat().st_ino, project.site.requests) == (inode, [])
    project.file.unlink()
    project.wish(project.source("FFT", "blas"))
    project.lock(env={"PYTHONHASHSEED": 2})
    assert project.file.read_bytes() == first


@each_kind
def test_pins_are_kept_until_their_source_changes(project):
    project.wish(project.source("fft"), project.source("runtime"))
    project.lock()
    project.publish("fft", "1.5")
    project.publish("runtime", "1.5")
    project.wish(project.source("runtime>=1"), project.source("fft"))
    project.lock()
    assert project.versions() == {"fft": "1.0", "runtime": "1.5"}


@each_kind
def test_addresses_come_and_go_without_moving_pins(project):
    project.lock()
    with_urls = project.file.read_bytes()
    project.publish("runtime", "1.5")
    assert "out of date" in project.refusal("--check", "--no-urls")
    project.lock("--no-urls")
    assert "://" not in project.file.read_text()
    project.lock("--check", "--no-urls")
    project.lock()
    assert project.file.read_bytes() == with_urls


@each_kind
def test_a_mirror_is_asked_and_not_recorded(project):
    project.wish(project.source("fft", address=f"{project.site.url}/origin", name="my-site"))
    mirror = {"GPU_RUNFILES_MIRROR_MY_SITE": f"{project.address}/"}
    project.lock(env=mirror)
    assert project.archives()["fft"]["source"] == "my-site"
    assert project.address not in project.file.read_text()
    assert not [path for path in project.site.requests if "origin" in path]
    project.site.requests.clear()
    assert "up to date" in project.lock(env=mirror)
    assert project.site.requests == []


def test_one_mirror_cannot_stand_for_two_addresses(project):
    shutil.copytree(project.site.folder / "packages", project.site.folder / "other")
    other = project.source("fft", address=f"{project.site.url}/other")
    project.wish(project.source("blas"), other)
    assert "GPU_RUNFILES_MIRROR_CONDA" in project.refusal("--no-urls")
    assert "another `name`" in project.refusal(env={"GPU_RUNFILES_MIRROR_CONDA": project.address})
    project.lock()


def test_a_channel_name_follows_condas_settings(project, tmp_path, monkeypatch):
    settings = tmp_path / "condarc"
    settings.write_text(f"channel_alias: {project.site.url}/\n")
    project.wish(project.source("fft", address="packages"))
    # With the mirror, a fault here can't send requests to a public channel.
    env = {"CONDARC": settings, "GPU_RUNFILES_MIRROR_CONDA": project.address}
    monkeypatch.delenv("CONDA_CHANNEL_ALIAS", raising=False)
    project.lock(env=env)
    assert project.archives()["fft"]["url"].startswith(f"{project.address}/linux-64/")
    project.file.unlink()
    for damage in ("channel_alias: [", "- a list"):
        settings.write_text(damage)
        assert str(settings) in project.refusal(env=env)


def test_an_impossible_channel_is_named(project, tmp_path, monkeypatch):
    monkeypatch.delenv("CONDA_CHANNEL_ALIAS", raising=False)
    project.wish(project.source("fft", address="conda:forge"))
    env = {"HOME": tmp_path, "CONDARC": "", "GPU_RUNFILES_MIRROR_CONDA": project.address}
    (tmp_path / ".mambarc").write_text("channel_alias: null")
    assert "'conda:forge' is no channel" in project.refusal(env=env)


def test_upgrade_flags(project):
    project.lock()
    for name in ("runtime", "helper", "tool"):
        project.publish(name, "1.5", needs=["helper"] * (name == "tool"))
    assert "add --upgrade" in project.lock()
    project.lock("--upgrade-package=runtime", "--upgrade-package", "tool")
    assert project.versions() == {"blas": "1.0", "helper": "1.0", "runtime": "1.5", "tool": "1.5"}
    assert "helper 1.0 -> 1.5" in project.lock("--upgrade")
    assert "not allowed with" in project.lock("--upgrade", "--check", fails=True)


def test_conflict_markers_in_gpu_yaml_are_named(project):
    (project.folder / "gpu.yaml").write_text("sdks:\n<<<<<<< HEAD\n  a: b\n=======\n")
    assert "gpu.yaml:2: it has merge conflict markers" in project.refusal()


def test_check_is_offline_and_writes_nothing(project):
    assert "doesn't exist" in project.refusal("--check")
    assert project.site.requests == []
    project.wish(project.source("blas"), project.source("fft"))
    project.lock()
    project.site.requests.clear()
    project.lock("--check")
    good = project.file.read_text()
    project.file.write_text(good.replace(project.archives()["fft"]["sha256"], "0" * 64))
    assert "out of date" in project.refusal("--check")
    project.file.write_text(good)
    for sources in (["blas"], ["blas", "fft=1"], ["blas", "fft", "tool"]):
        project.wish(*map(project.source, sources))
        assert "out of date" in project.refusal("--check")
    assert project.site.requests == []


@pytest.mark.parametrize("folder", ["app", "e2e/smoke", "third_party/wheels"])
def test_this_repositorys_locks_are_current(cli, site, folder):
    mirrors = {f"GPU_RUNFILES_MIRROR_{name}": site.url for name in ("PYPI", "CONDA_FORGE")}
    run([cli, "lock", "--check", "--no-urls", REPOSITORY / folder / "gpu.yaml"], env=mirrors)
    assert site.requests == []


@each_kind
@pytest.mark.parametrize("through_mirror", [False, True])
def test_credentials_are_used_and_never_shown(project, through_mirror):
    def demand_login(request):
        if request.headers["Authorization"] == "Basic " + base64.b64encode(b"me:s3cret").decode():
            return False
        request.send_error(401)
        return True

    project.site.intercept = demand_login
    private = project.address.replace("://", "://me:s3cret@")
    env = {f"GPU_RUNFILES_MIRROR_{project.kind.upper()}": private} if through_mirror else {}
    address = project.address if through_mirror else private
    project.wish(project.source("fft", address=address))
    shown = project.lock(env=env) + project.file.read_text()
    project.wish(project.source("fft"))
    project.lock("--check")
    project.wish(project.source("fft==9", address=address))
    assert "s3cret" not in shown + project.refusal(env=env)


def test_a_conda_token_is_never_shown(project):
    shutil.copytree(project.site.folder / "packages", project.site.folder / "t/s3cret/private")
    address = f"{project.site.url}/t/s3cret/private"
    project.wish(project.source("fft", address=address))
    shown = project.lock() + project.file.read_text()
    project.wish(project.source("absent", address=address))
    assert "s3cret" not in shown + project.refusal()


@pytest.mark.parametrize(
    ("kind", "packages", "more", "cause"),
    [
        ("pypi", ["blass"], {}, "blass"),
        ("pypi", ["blas==9"], {}, "blas==9"),
        ("pypi", ["blas=1.0"], {}, "NAME==VERSION"),
        ("pypi", ["--pre"], {}, "not one package"),
        ("pypi", ["blas @ file:///blas.whl"], {}, "is an address"),
        ("pypi", ["blas; os_name == 'nt'"], {}, "marker"),
        ("conda", ["blass"], {}, "Did you mean blas?"),
        ("conda", ["blas=9"], {}, "Ask for versions"),
        ("conda", ["blas=[="], {}, "NAME=VERSION"),
        ("conda", ["blas"], {"exclude": ["blas"]}, "leaves nothing"),
        ("conda", ["blas"], {"exclud": ["tool"]}, "Did you mean exclude?"),
    ],
)
def test_a_bad_wish_is_named_and_keeps_the_old_lock(project, packages, more, cause):
    project.file.write_text('{"format": 1, "sdks": {}}')
    project.wish(project.source(*packages, **more))
    message = project.refusal()
    assert cause in message
    assert "gpu.yaml:" in message


@each_kind
@pytest.mark.parametrize("body", [None, b'{"packages": {"cut'])
def test_a_broken_server_keeps_the_old_lock(project, body):
    def answer(request):
        request.send_response(200 if body else 403)
        request.end_headers()
        request.wfile.write(body or b"")
        return True

    project.file.write_text('{"format": 1, "sdks": {}}')
    project.site.intercept = answer
    assert project.address in project.refusal()


def test_a_failed_write_keeps_the_old_lock(project):
    project.lock()
    message = project.refusal(
        "--no-urls", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    )
    assert "can't write" in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 2}', "Upgrade gpu_runfiles"),
        ("", "damaged"),
        ('{"format": 1, "sdks": {"sd', "damaged"),
        ("<<<<<<< HEAD\n", "has merge conflict markers"),
        ('{\r\n  "format": 1,\r\n=======\r\n', "git checkout --theirs gpu.lock.json"),
        ("[]", "damaged"),
        pytest.param("[" * 200_000, "damaged", id="deep"),
        ('{"format": 1, "sdks": {"a": {"platforms": {"b": {"pins": [{}]}}}}}', "damaged"),
    ],
)
def test_a_newer_or_damaged_lock_is_left_alone(project, text, cause):
    project.file.write_text(text)
    assert cause in project.refusal()
