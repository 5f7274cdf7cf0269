"""What the rules tell each other."""

visibility("//...")

GpuSdkInfo = provider(
    doc = """An SDK, or a part of one. Targets with one `root` are one SDK.

A launched program gets it whether it is named in `sdks` or reached through `deps` and `data`.""",
    fields = {
        "files": "depset of File: all of its files.",
        "root": "string: the runfile path of the folder that holds them.",
    },
)

ScansInfo = provider(
    doc = "The SDKs, wheels and other libraries that a target brings into a program's runfiles.",
    fields = {
        "borrowed": "depset of the scans that come from launched programs in `data`.",
        "covers_outputs": "Whether the scans cover the target's default outputs too.",
        "joins": "What wheel_root.bzl made of the wheels in `own`.",
        "own": "depset of all other scans, in the order of the dependencies.",
    },
)

LaunchedInfo = provider(doc = "Marks a launched program.", fields = {"scans": "Its ScansInfo, with its `sdks`."})

CarriesInfo = provider(doc = "Marks a target that knows what it brings, so that it is not searched.", fields = {"scans": "Its ScansInfo."})

LockedInfo = provider(
    doc = "What the lock says of an SDK, or of one of its groups.",
    fields = {
        "gfx": "The architectures whose kernels are kept.",
        "packages": "A depset of files for each archive's name.",
        "runtimes": "The target of each group that device code links, by the group's name.",
        "types": "The types of the SDK's archives.",
        "versions": "Each archive's version, by its name.",
    },
)
