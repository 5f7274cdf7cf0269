"""`gpu_cc_wheel`."""

load("//launcher/rules/private:macros.bzl", "only_on_linux")
load("//launcher/rules/private/compile:cc_wheel.bzl", "cc_wheel")

visibility("//...")

def gpu_cc_wheel(name, wheel, includes = [], srcs = [], libraries = [], **kwargs):
    """A wheel as a C++ dependency. It gives `CcInfo`. All paths are under the wheel's `site-packages`.

    Args:
      name: The target's name.
      wheel: Its Python target, such as `@pip//torch`.
      includes: The folders of its headers. The default is `PACKAGE/include`, and for torch its defines come too.
      srcs: Its C or C++ sources to compile.
      libraries: Its libraries to link. With no `includes` either, the default is torch's own, or
        `PACKAGE/lib/lib*.so`. A program carries the wheel only if it links a shared one.
      **kwargs: `cc_library`'s `deps`, `defines` and `copts`, and the attributes that all rules have.
    """
    cc_wheel(
        name = name,
        wheel = wheel,
        includes = includes,
        sources = srcs,
        libraries = libraries,
        **only_on_linux(kwargs)
    )
