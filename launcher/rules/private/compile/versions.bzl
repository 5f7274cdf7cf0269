"""Reads versions."""

visibility("//...")

def release_of(version):
    """Returns [13, 0] for "13.0.88-1", and as many of the two numbers as there are for any other."""
    parts = version.rpartition(":")[2].split(".")[:2]
    digits = [part[:len(part) - len(part.lstrip("0123456789"))] for part in parts] + [""]
    return [int(each) for each in digits[:digits.index("")]]

def dotted(release):
    return ".".join([str(number) for number in release])

def major_of(library):
    """Returns 13 for the File libcudart.so.13, and None if its name has no version."""
    return (release_of(library.basename.partition(".so.")[2]) or [None])[0]
