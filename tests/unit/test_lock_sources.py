"""The `redist` and `archive` sources, and the groups of archives that a lock records."""

import pytest

from gpu_runfiles._formats.lockfile import Archive
from gpu_runfiles._lock import groups, progress
from gpu_runfiles._vendors import VENDORS
from support.locker import new_locker
from support.packages import publish_wheel, sha256
from support.vendor_sites import publish_deb, publish_redist


@pytest.fixture
def locker(tmp_path, monkeypatch):
    return new_locker(tmp_path, monkeypatch)


@pytest.fixture
def redist(site):
    def source(*packages, **more):
        return {"kind": "redist", "url": site.url, "version": "12.10", "packages": packages, **more}

    for name in ("libcublas", "cuda_nvrtc", "libcurand"):
        publish_redist(site.folder, "12.10", name, {})
    publish_redist(site.folder, "12.1", "libcublas", {})
    for variant in ("cuda12", "cuda13"):
        publish_redist(site.folder, "12.10", "cudnn", {}, variant=variant)
    return source


def test_redist_reads_only_the_manifest_of_the_version_as_written(locker, site, redist):
    archives = locker.lock(redist("libcublas", "cudnn", variant="cuda13"))
    path = "cudnn/linux-x86_64/cudnn-linux-x86_64-12.10_cuda13-archive.tar.xz"
    assert set(archives) == {"libcublas", "cudnn"}
    assert archives["cudnn"] == {
        "name": "cudnn",
        "version": "12.10",
        "source": "redist",
        "type": "tar.xz",
        "path": path,
        "sha256": sha256(site.folder / path),
        "url": f"{site.url}/{path}",
        "license": "CUDA Toolkit",
    }
    assert site.requests == ["/redistrib_12.10.json"]


def test_aarch64_means_servers_and_never_jetson(locker, site, redist):
    source, arm = redist("libcublas", "headers"), ["linux-aarch64"]
    publish_redist(site.folder, "12.10", "headers", {}, platform="linux-all")
    publish_redist(site.folder, "12.10", "libcublas", {}, platform="linux-aarch64")
    message = locker.refusal(source, platforms=arm)
    assert "for Arm servers). It has them for linux-x86_64, Jetson (" in message
    publish_redist(site.folder, "12.10", "libcublas", {}, platform="linux-sbsa")
    archives = locker.lock(source, platforms=arm)
    assert [each["path"].split("/")[1] for each in archives.values()] == ["linux-all", "linux-sbsa"]


@pytest.mark.parametrize(
    ("package", "more", "cause"),
    [
        ("cublas", {}, "Did you mean libcublas?"),
        ("release_date", {}, "It has libcublas, cuda_nvrtc"),
        ("cudnn", {}, "needs a variant for linux-x86_64. Set `variant` to one of cuda12, cuda13"),
        ("cudnn", {"variant": "cuda11"}, "no variant cuda11 for linux-x86_64. Set `variant` to"),
        ("cudnn", {"version": "12"}, "redistrib_12.json: HTTP 404"),
    ],
)
def test_a_bad_redist_wish_is_named(locker, redist, package, more, cause):
    assert cause in locker.refusal(redist(package, **more))


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"a": {"linux-x86_64": {"size": "1"}}}'])
def test_a_bad_manifest_is_named(locker, site, redist, text):
    (site.folder / "redistrib_12.10.json").write_text(text)
    assert f"{site.url}/redistrib_12.10.json is " in locker.refusal(redist("a"))


def test_a_mirror_is_read_and_only_url_is_recorded(locker, site, redist, monkeypatch):
    bare = {key: value for key, value in redist("libcublas").items() if key != "url"}
    assert "Add `url`, or set GPU_RUNFILES_MIRROR_REDIST" in locker.refusal(bare)
    monkeypatch.setenv("GPU_RUNFILES_MIRROR_REDIST", site.url)
    assert "url" not in locker.lock(bare)["libcublas"]
    archive = locker.lock(bare | {"url": f"{site.url}/origin"})["libcublas"]
    assert archive["url"] == f"{site.url}/origin/{archive['path']}"


def test_a_name_is_locked_once(locker, redist):
    message = locker.refusal(redist("libcublas"), redist("libcublas", version="12.1"))
    assert "both bring libcublas" in message


def test_an_archive_is_downloaded_only_for_a_missing_hash(locker, site, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_STEP", 1_000_000)
    file = site.folder / "My sdk-7.12.0.tgz"
    file.write_bytes(bytes(3_000_000))
    url = f"{site.url}/My%20sdk-7.12.0.tgz"
    expected = {
        "name": "my-sdk-7.12.0",
        "version": "7.12.0",
        "source": "archive",
        "type": "tar.gz",
        "path": "My%20sdk-7.12.0.tgz",
        "sha256": sha256(file),
        "url": url,
    }
    assert [*locker.lock({"kind": "archive", "url": f"{url}?key=s3cret"}).values()] == [expected]
    said = capsys.readouterr().err
    assert "2 of 3 MB" in said
    assert "s3cret" not in said
    given = {"kind": "archive", "url": url, "sha256": sha256(file).upper(), "version": "12.10"}
    locker.lock(given, with_urls=False)
    assert [*locker.lock(given).values()] == [expected | {"version": "12.10"}]
    assert site.requests == ["/My%20sdk-7.12.0.tgz?key=s3cret"]
    assert locker.libraries()["rocblas"] == locker.libraries()["cublas"] == ["my-sdk-7.12.0"]


def test_archives_in_a_mirror_and_for_other_architectures(locker, site, monkeypatch):
    monkeypatch.setenv("GPU_RUNFILES_MIRROR_ARCHIVE", site.folder.as_uri())
    (site.folder / "sdk-gfx94X.zip").write_text("content")
    (site.folder / "empty.zip").touch()
    sources = [{"kind": "archive", "file": f"sdk-{gfx}.zip"} for gfx in ("gfx94X", "gfx110X")]
    assert set(locker.lock(*sources, gfx=["gfx942"])) == {"sdk-gfx94x"}
    assert "has them for gfx110x, gfx94x" in locker.refusal(*sources, gfx=["gfx90a"])
    assert "can't read file://" in locker.refusal(*sources)
    assert "is empty" in locker.refusal({"kind": "archive", "file": "empty.zip"})
    assert "The endings are tar" in locker.refusal({"kind": "archive", "file": "sdk.rpm"})


def test_a_wheel_index_with_gfx_and_nearest_names(locker, site, monkeypatch):
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    devices = ["rocm-sdk-device-gfx942", "rocm-sdk-device-gfx950"]
    publish_wheel(site.folder, "rocm-sdk-libraries", "1", {}, devices)
    for name in devices:
        publish_wheel(site.folder, name, "1", {})
    source = {"kind": "pypi", "url": site.url, "packages": ["rocm-sdk-libraries"]}
    assert list(locker.lock(source, gfx=["gfx950"])) == [devices[1], "rocm-sdk-libraries"]
    message = locker.refusal(source | {"packages": ["rocm-sdk-librarys"]})
    assert "Did you mean rocm-sdk-libraries" in message


def test_a_group_holds_what_its_library_opens(locker, redist):
    locker.lock(redist("libcublas", "cuda_nvrtc", "libcurand", "cudnn", variant="cuda12"))
    assert locker.libraries() == {
        "cublas": ["cuda_nvrtc", "libcublas"],
        "cudnn": ["cuda_nvrtc", "cudnn", "libcublas"],
        "curand": ["libcurand"],
        "nvrtc": ["cuda_nvrtc"],
    }


@pytest.mark.parametrize("compat", ["cuda-compat-12-8", "cuda-compat", "cuda-compat-impl"])
def test_each_cuda_group_holds_the_forward_compatibility_driver(locker, site, compat):
    packages = ["libcurand-12-8", "rocblas", compat]
    for name in packages:
        publish_deb(site.folder, name, "1", {})
    locker.lock({"kind": "apt", "url": site.url, "suite": "jammy", "packages": packages})
    assert locker.libraries() == {"curand": [compat, "libcurand-12-8"], "rocblas": ["rocblas"]}


def test_a_group_holds_dependencies_and_undeclared_libraries(locker, site):
    packages = {"rocblas": "data", "librocrand1": "", "libelf1": "zlib1g", "tool": ""}
    for name, depends in (packages | {"data": "", "zlib1g": ""}).items():
        publish_deb(site.folder, name, "1", {}, depends)
    locker.lock({"kind": "apt", "url": site.url, "suite": "jammy", "packages": [*packages]})
    assert locker.libraries() == {
        "rocblas": ["data", "libelf1", "rocblas", "zlib1g"],
        "rocrand": ["libelf1", "librocrand1", "zlib1g"],
    }


def test_a_group_leaves_out_other_gpu_libraries(locker, site):
    packages = {"cuda-cudart": "", "libcudss0": "", "libnvshmem3": "", "libcunewer1": ""}
    packages |= {"libplugin1": "libcudss0", "libelf1": ""}
    for name, depends in packages.items():
        publish_deb(site.folder, name, "1", {}, depends)
    locker.lock({"kind": "apt", "url": site.url, "suite": "jammy", "packages": [*packages]})
    assert locker.libraries()["cudart"] == ["cuda-cudart", "libelf1"]


@pytest.mark.parametrize(
    ("components", "packages"),
    [
        ("cudart", "cuda_cudart nvidia-cuda-runtime-cu12 cuda-cudart_linux-64 libcudart11.0"),
        ("cublas", "nvidia-cublas libcublas-12-8 libcublas-dev libcublaslt11"),
        ("cudnn", "cudnn nvidia-cudnn-cu13 libcudnn9-cuda-12 libcudnn"),
        ("cusparselt", "libcusparse_lt nvidia-cusparselt-cu12 libcusparselt0"),
        ("nvcc", "libnvvm cuda_crt nvidia-cuda-cccl cuda-nvcc-tools"),
        ("comgr", "comgr rocm-comgr libamd-comgr2 rocm-device-libs-17 amdrocm-llvm7.14"),
        ("hip hiprtc", "hip-runtime-amd libamdhip64-5 hip-dev"),
        ("rocblas", "rocblas6.3.4 librocblas4"),
        ("hipblas hipblaslt rocblas", "amdrocm-blas-host7.14 amdrocm-blas7.14-gfx90a"),
        ("miopen", "miopen-hip miopen-hip-gfx942kdb libmiopen1 amdrocm-dnn7.14"),
        ("", "libelf1 cuda-runtime-12-8 rocblas-tests"),
    ],
)
def test_package_names_of_each_ecosystem(components, packages):
    for name in packages.split():
        archive = Archive(name, "1", "source", "deb", "path", "hash")
        assert groups.libraries([], [archive], []) == {each: [name] for each in components.split()}


@pytest.mark.parametrize("vendor", VENDORS, ids=lambda vendor: vendor.name)
def test_components_name_only_what_their_vendor_has(vendor):
    names = {component.name for component in vendor.components}
    for component in vendor.components:
        assert names >= set(component.uses)
        assert component.stem is None or f"{component.stem}.so" in vendor.libraries


def test_lock_names_the_packages_that_have_drifted(locker, site, capsys):
    for name, version in ("nvidia-cuda-nvcc", "13.2.51"), ("nvidia-cuda-runtime", "13.0.96"):
        publish_wheel(site.folder, name, version, {})
    locker.lock(
        {"kind": "pypi", "url": site.url, "packages": ["nvidia-cuda-nvcc", "nvidia-cuda-runtime"]}
    )
    assert "Pin nvidia-cuda-nvcc to 13.0.*" in capsys.readouterr().err


def test_a_wheel_that_only_nvidias_index_has_is_pointed_there(locker):
    message = locker.refusal({"kind": "pypi", "packages": ["tensorrt-cu13-libs"]})
    assert "no wheel of tensorrt-cu13-libs. NVIDIA publishes that only in its own" in message


@pytest.mark.parametrize("name", ["cuda_cuobjdump", "cuda-nvdisasm-12-8", "nvidia-cuda-cuxxfilt"])
def test_the_compilers_group_has_its_tools(name):
    archive = Archive(name=name, version="1", source="", type="", path="", sha256="")
    assert groups.libraries([], [archive], []) == {"nvcc": [name]}
