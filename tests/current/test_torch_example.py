"""The first examples. They take the workspace over, so this file is named to come last."""

import json
import re

from support import current_stack, examples, manual
from support.commands import REPOSITORY, run
from toolbox import cache


def test_it_runs_as_its_files_say(stack):
    examples.copy_into(stack, "torch", more=current_stack.interpreter_overrides())
    wanted = (stack.folder / "requirements.in").read_text().splitlines()
    flags = [word for word in wanted[0].split() if word == "--no-strip-extras"]
    lock = current_stack.requirements_lock(current_stack.DEFAULT_PYTHON, flags, wanted)
    stack.write({"requirements.txt": lock})
    result = stack.bazel("run", "//:train")
    assert "WARNING: //" not in result.stderr
    assert result.stdout.replace("cuda", "cpu") == "Sum: 8.0 on cpu\nFrom the host: []\n"


def test_the_readme_works_with_what_uv_does_by_default(stack):
    *files, commands, output = manual.steps(manual.README_ON_TORCH)
    texts = {block.file["name"]: block.text for block in files}
    earlier = re.sub(".*require_launcher.*", "", (stack.folder / ".bazelrc").read_text())
    texts[".bazelrc"] = f"{earlier}\n{texts['.bazelrc']}"
    module = texts["MODULE.bazel"].replace('"../gpu_runfiles"', json.dumps(str(REPOSITORY)))
    texts["MODULE.bazel"] = module + current_stack.PYTHON + current_stack.interpreter_overrides()
    stack.write(texts)
    locking, running = (line.partition("#")[0].split() for line in commands.text.splitlines())
    run([cache.python_with("uv", ["uv"]).with_name(locking[0]), *locking[1:]], cwd=stack.folder)
    result = stack.bazel(*running[1:])
    assert "WARNING: //" not in result.stderr
    assert re.search(manual.pattern(output.text, ".*"), result.stdout)
