import json
import os
import subprocess
import sys
import tempfile

whole, sdk, app, components = sys.argv[1:]
for tars in ([whole], [sdk, app]):
    folder = tempfile.mkdtemp(dir=os.environ["TEST_TMPDIR"])
    for tar in tars:
        subprocess.check_call(["tar", "xf", tar, "-C", folder])
    output = subprocess.check_output([f"{folder}/inner"], env={"PATH": os.environ["PATH"]})
    assert output == b"12090 12.linux-x86_64\n", output

with open(components) as file:
    (component,) = json.load(file)["components"]
assert component["purl"] == "pkg:pypi/nvidia-cuda-runtime-cu12@12.9.79"
