"""What the names of libraries and folders mean. gpu_runfiles/_formats is tested on the same cases."""

load(":vendors.bzl", "LIBRARY_FOLDERS", "LIBRARY_PATTERNS", "LIBRARY_STEMS", "STUBS", "WHEEL_FOLDERS", "WHEEL_WORDS")

visibility("//...")

# Each pattern has a * only at its end.
_WHEEL_FOLDER_STARTS = [((pattern + "/").partition("*")[0], pattern.count("/") + 1) for pattern in WHEEL_FOLDERS]

def is_shared_library(path):
    name = path.rpartition("/")[2]
    return name.endswith(".so") or name.partition(".so.")[2][:1].isdigit()

def vendor_of(name):
    """Finds the vendor whose SDK has a library.

    Args:
      name: The file's.

    Returns:
      The vendor's name, or None.
    """
    stem, _, rest = name.partition(".")
    if rest.partition(".")[0] != "so":
        return None
    by_pattern = [vendor for pattern, vendor in LIBRARY_PATTERNS.items() if _matches(pattern, stem)]
    return LIBRARY_STEMS.get(stem, by_pattern[0] if by_pattern else None)

def is_gpu_library(name):
    return bool(vendor_of(name))

def marks_a_gpu_wheel(path):
    """Whether a wheel's file is in a vendor's folder, or is a library named after CUDA or ROCm, as torch's is."""
    is_named = is_gpu_library(path.rpartition("/")[2]) or any([word in path for word in WHEEL_WORDS])
    return is_in_vendor_folder(path) or is_shared_library(path) and is_named

def wheel_name(name):
    """Returns the one spelling by which installers compare the names of distributions."""
    words = name.lower().replace("_", "-").replace(".", "-").split("-")
    return "-".join([word for word in words if word])

def site_packages_of(runfile):
    """Returns the folder of installed wheels that a runfile lies in, or None."""
    at = max(runfile.rfind("/site-packages/"), runfile.rfind("/dist-packages/"))
    return runfile[:at + len("/site-packages")] if at >= 0 else None

def is_link_stub(path):
    return STUBS in path

def link_name(path):
    """Names a library as its target in `@SDK//cc` is named.

    Args:
      path: Any file's.

    Returns:
      Such as `nvvm` or `cufft_static`, or None if it is nothing to link.
    """
    name = path.rpartition("/")[2].lower()
    stem = name.partition(".")[0].removeprefix("lib")
    is_plain = all([each.isalnum() or each in "_+-" for each in stem.elems()])
    if not (name.startswith("lib") and stem and is_plain) or is_link_stub("/" + path):
        return None
    if name.endswith(".a"):
        return stem.removesuffix("_static") + "_static"
    return stem if is_shared_library(name) else None

def _architecture_at_start(text):
    """Returns such as gfx90a for what follows "gfx" in a path, or None."""
    length = 4 if text.startswith("1") else 3
    number = text[:length]
    is_number = len(number) == length and number[0] in "16789" and number[:-1].isdigit()
    return "gfx" + number if is_number and number[-1] in "0123456789abcdef" else None

def architectures_in(path):
    """Returns the AMD architectures that a path names."""
    found = [_architecture_at_start(text) for text in path.split("gfx")[1:]]
    return [name for name in found if name]

def _matches(pattern, name):
    start, star, end = pattern.partition("*")
    return name.startswith(start) and name.endswith(end) if star else name == pattern

def _depth(patterns, names, at_end = False):
    for pattern in patterns:
        parts = pattern.split("/")
        compared = names[-len(parts):] if at_end else names
        if len(names) >= len(parts) and all([_matches(*pair) for pair in zip(parts, compared)]):
            return len(parts)
    return 0

def without_prefix(patterns, path):
    """Removes the folders of the first pattern that matches. A * stands for any part of one name."""
    names = path.split("/")
    return "/".join(names[_depth(patterns, names):])

def is_in_vendor_folder(path):
    """Is asked of each folder of each wheel, so it has to be quick.

    Args:
      path: A file's in site-packages, or a folder's with a slash at its end.

    Returns:
      Whether it is in a folder that a vendor's own wheels install.
    """
    for start, depth in _WHEEL_FOLDER_STARTS:
        if path.startswith(start) and path.count("/") >= depth:
            return True
    return False

def root_above(folder):
    """Returns an SDK's root if `folder` is its folder of libraries, and otherwise `folder`."""
    names = folder.split("/")
    return "/".join(names[:len(names) - _depth(LIBRARY_FOLDERS, names[1:], at_end = True)])
