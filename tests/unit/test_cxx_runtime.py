"""Whose C++ runtime counts as the host's. loader/test_loading.py has what is then loaded."""

import sys

import pytest

from gpu_runfiles._host import cxx_runtime
from support.libraries import write_files

SDKS = {
    "soname": "libstdc++.so.6",
    "runfile": "sdk/lib/libstdc++.so.6",
    "newest_versions": ["CXXABI_1.3.15"],
    "glibc": [2, 17],
    "scopes": ["0"],
}


@pytest.mark.parametrize(
    ("program", "winner"), [(sys.executable, "conda"), ("script", "conda"), ("/bin/true", "sdk")]
)
def test_an_interpreters_own_counts_only_for_python(monkeypatch, tmp_path, program, winner):
    files = {
        "conda/lib/libstdc++.so.6": "\0CXXABI_1.3.15\0",
        "host/libstdc++.so.6": "\0CXXABI_1.3.9\0",
        "script": "#!/usr/bin/env python3",
    }
    write_files(tmp_path, files)
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path / "conda"))
    environment = {"LD_LIBRARY_PATH": str(tmp_path / "host")}
    ((_, _, served, _),) = cxx_runtime.rows([SDKS], str(tmp_path / program), environment)
    assert served.endswith(f"{winner}/lib/libstdc++.so.6")
