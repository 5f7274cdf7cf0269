"""Nothing depends on where a target was built, so a shared cache serves it."""

from pathlib import Path

from support.bazel import Workspace, new_workspace
from support.commands import REPOSITORY
from support.portable_targets import BUILD_ACTIONS, CUDART, TESTS, logged, write_tests
from toolbox import cache


def built_files(workspace: Workspace) -> list[Path]:
    """Leaves out the links and manifests, which Bazel makes anew in each output base."""
    files = (workspace.folder / "bazel-out").glob("*/bin/**/*")
    return [
        file
        for file in files
        if file.is_file() and not file.is_symlink() and not file.name.lower().endswith("manifest")
    ]


def test_another_checkout_and_output_base_hit_the_cache(tmp_path, checkout, repository_cache):
    command = [
        "test",
        *TESTS,
        f"--disk_cache={tmp_path}/cache",
        "--test_env=GPU_RUNFILES_DEVICES=0",
    ]
    with new_workspace(tmp_path / "first", repository_cache) as first:
        write_tests(first, CUDART)
        assert not any(entry["cacheHit"] for entry in logged(first, *command))
        files = built_files(first)
        ours = {
            "locked",
            "locked.gpu_plan",
            "wheels.gpu_table",
            "launcher.zip",
            "libgpu_runfiles.so",
        }
        assert ours <= {file.name for file in files}
        for place in (tmp_path, REPOSITORY, cache.root()):
            assert [file for file in files if bytes(place) in file.read_bytes()] == []

    with new_workspace(tmp_path / "second/elsewhere", repository_cache) as second:
        write_tests(second, CUDART, module=checkout)
        runners = {(entry["mnemonic"], entry["runner"]) for entry in logged(second, *command)}
    assert {runner for _, runner in runners} == {"disk cache hit"}
    assert {mnemonic for mnemonic, _ in runners} >= {*BUILD_ACTIONS, "TestRunner"}
