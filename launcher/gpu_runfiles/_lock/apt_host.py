"""Which of a distribution's packages stay out of an SDK."""

import re

# These have to match the machine's ld.so or its kernel.
_BOUND = re.compile(
    r"""
    libc6(-.+)? | libc-(bin|dev|dev-bin|devtools|l10n|gconv-.+) | locales
    | amdgpu-(core|dkms.*) | rock-dkms.* | dkms | kmod | linux-(image|headers|modules).*
    | cuda-drivers.* | libcuda1(-.+)? | libcuda\.so.* | libcuda-[\d.-]+ | libnvcuvid1
    | libnvidia-(?!ml-dev).+
    | nvidia-(alternative|dkms|driver|firmware|kernel|modprobe|open(?!cl|jdk)|support|utils).*
    """,
    re.VERBOSE,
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
# It stands in for the real HSA runtime, and works only under Windows.
_WSL = re.compile(r".*rocr4wsl.*")


def is_bound_to_host(name: str) -> bool:
    return bool(_BOUND.fullmatch(name))


def is_base_system(name: str) -> bool:
    return bool(_BASE_SYSTEM.fullmatch(name))


def is_for_wsl(name: str) -> bool:
    return bool(_WSL.fullmatch(name))
