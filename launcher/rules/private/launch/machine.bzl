"""The repository that tells devices.bzl of this machine. Tags can't depend on an ordinary flag."""

load("//launcher/rules/private:vendors.bzl", "DEVICE_VARIABLES")
load(":needs.bzl", "parse_archs")

visibility("//...")

_COUNT, _MODELS = "GPU_RUNFILES_LOCAL_GPUS", "GPU_RUNFILES_LOCAL_MODELS"

def _memory_megabytes(ctx):
    """Only Linux runs tests that lease devices."""
    lines = ctx.read("/proc/meminfo", watch = "no").splitlines() if ctx.os.name == "linux" else []
    for line in lines:
        if line.startswith("MemTotal:"):
            return int(line.partition(":")[2].strip(" kB")) // 1024
    return 0

def _models(text):
    """Returns each device's architecture and megabytes."""
    models = []
    for entry in text.split(",") if text else []:
        arch, _, megabytes = entry.partition(":")
        if parse_archs([arch]) != [arch] or "+" in arch or not megabytes.isdigit():
            remedy = "Set it to such as sm_90:81008,sm_75:15095, as `gpu-runfiles bazelrc` does, or unset it."
            fail("%s is %r. %s" % (_MODELS, text, remedy))
        models.append((arch, int(megabytes)))
    return models

def _machine(ctx):
    count = ctx.getenv(_COUNT, "").strip()
    if count and not count.isdigit():
        message = "%s is %r. Set it to the number of this machine's GPUs, as `gpu-runfiles bazelrc` does, or unset it."
        fail(message % (_COUNT, count))

    # Read only where they matter, since each change to one loads the users' packages again.
    names = DEVICE_VARIABLES + ["GPU_RUNFILES_DEVICES", "GPU_RUNFILES_TESTS_PER_DEVICE"] if count else []
    facts = {
        "IGNORES_SHELL": ctx.getenv("GPU_RUNFILES_DEVICES") == "",
        "LOCAL_GPUS": int(count) if count else None,
        "LOCAL_MODELS": _models(ctx.getenv(_MODELS, "").strip()),
        "MEMORY_MEGABYTES": _memory_megabytes(ctx),
        "SHELL": {name: ctx.getenv(name, "") for name in names},
    }
    ctx.file("devices.bzl", "".join(["%s = %r\n" % fact for fact in facts.items()]))
    ctx.file("BUILD.bazel", 'exports_files(["devices.bzl"])\n')

machine_repository = repository_rule(implementation = _machine, local = True)
