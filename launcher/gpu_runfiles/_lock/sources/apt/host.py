"""Which of a distribution's packages stay out of an SDK."""

import re

from gpu_runfiles._vendors import VENDORS

# These have to match the machine's ld.so or its kernel.
_BOUND = re.compile(
    r"libc6(-.+)?|libc-(bin|dev|dev-bin|devtools|l10n|gconv-.+)|locales"
    r"|dkms|kmod|linux-(image|headers|modules).*|" + "|".join(v.host_packages for v in VENDORS)
)
# Install scripts and build tools need these, and libraries don't.
_BASE_SYSTEM = re.compile(
    r"""
    (lib)?python[\d.]*(-.+)? | (lib)?perl[\d.]*(-.+)? | perlapi-.+ | lib.+-perl
    | dpkg(-dev)? | c?debconf(-.+)? | ucf | adduser | init-system-helpers | udev | systemd
    | (gcc|g\+\+|cpp)(-.+)? | lib(gcc|stdc\+\+|objc)(-\d+)?-dev | binutils(-.+)? | build-essential
    | linux-libc-dev | valgrind(-.+)?
    """,
    re.VERBOSE,
)
_WSL = re.compile("|".join(vendor.wsl_packages for vendor in VENDORS))


def is_bound_to_host(name: str) -> bool:
    return bool(_BOUND.fullmatch(name))


def is_base_system(name: str) -> bool:
    return bool(_BASE_SYSTEM.fullmatch(name))


def is_for_wsl(name: str) -> bool:
    return bool(_WSL.fullmatch(name))
