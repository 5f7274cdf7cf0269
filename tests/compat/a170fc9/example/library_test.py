import gpu_runfiles
from app import draw_numbers

assert draw_numbers(gpu_runfiles.load("curand"), 42, 2) == [300737663, 687819970]
(library,) = gpu_runfiles.audit().vendored
assert str(library).endswith("cuda.linux-x86_64/lib/libcurand.so.10"), library
