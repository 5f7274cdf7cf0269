"""examples/torch. It takes the workspace over, so this file is named to come last."""

from support import current_stack, examples


def test_it_runs_as_its_files_say(stack):
    examples.copy_into(stack, "torch", more=current_stack.interpreter_overrides())
    wanted = (stack.folder / "requirements.in").read_text().splitlines()
    flags = [word for word in wanted[0].split() if word == "--no-strip-extras"]
    lock = current_stack.requirements_lock(current_stack.DEFAULT_PYTHON, flags, wanted)
    stack.write({"requirements.txt": lock})
    result = stack.bazel("run", "//:train")
    assert "WARNING: //" not in result.stderr
    assert result.stdout.replace("cuda", "cpu") == "Sum: 8.0 on cpu\nFrom the host: []\n"
