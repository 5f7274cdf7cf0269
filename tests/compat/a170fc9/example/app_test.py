import re
import subprocess
import sys

import probe

output = subprocess.check_output([sys.argv[1]], text=True)
assert re.search(r"sm_90: \d+ bytes\n.*gfx942: \d+ bytes\n.*300737663", output), output
assert "From the host: none" in output
for name in ("CUDA_HOME", "CUDA_PATH", "ROCM_PATH", "HIP_PATH"):
    assert f"  {name}=" in output, name

report = probe.doctor(sys.argv[1])
assert report["ok"]
assert set(report) >= {"libraries", "exports", "driver", "devices", "findings"}
(nvrtc,) = (each for each in report["libraries"] if each["name"] == "libnvrtc.so.13")
assert (nvrtc["version"], nvrtc["kind"], nvrtc["status"]) == ("13.0.88", "sdk", "ok")
