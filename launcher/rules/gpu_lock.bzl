"""`gpu_lock`."""

load("//launcher/rules/private/lock:targets.bzl", "declare_lock_targets")

visibility("//...")

def gpu_lock(name, src = "gpu.yaml", urls = True, **kwargs):
    """Declares `NAME.update`, which runs `lock`, and `NAME_test`, which runs `lock --check`.

    Args:
      name: The start of both names.
      src: The gpu.yaml. Its lock is the gpu.lock.json beside it.
      urls: Whether the lock records addresses. False is `lock --no-urls`.
      **kwargs: Attributes of all tests. `.update` takes `tags` and `visibility` too.
    """
    if type(src) not in ("Label", "string"):
        fail("%s: `src` takes one file, such as \"gpu.yaml\", and no list or select()." % name)
    declare_lock_targets(name, src, urls, **kwargs)
