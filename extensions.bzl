"""The module extension that turns a gpu.lock.json into repositories.

```starlark
gpu = use_extension("@gpu_runfiles//:extensions.bzl", "gpu")
gpu.sdks(lock = "//:gpu.lock.json")
use_repo(gpu, "cuda", "rocm")
```
"""

load("//third_party/fetch:sdks.bzl", "declare_sdks")

gpu = module_extension(
    doc = """Makes one repository for each SDK in the locks. Nothing is fetched until it is needed.

For one SDK name the root module's definition wins, and dependencies must agree.""",
    implementation = declare_sdks,
    tag_classes = {
        "sdks": tag_class(
            attrs = {
                "lock": attr.label(doc = "Written by `gpu-runfiles lock`.", mandatory = True),
                "src": attr.label(doc = """The gpu.yaml that the lock must agree with, for its SDKs to be used.
The default is the one beside the lock. A lock with none is taken as it is."""),
            },
        ),
    },
)
