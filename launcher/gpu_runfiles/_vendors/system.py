"""The libraries that every host has."""

from gpu_runfiles._vendors.model import Family

#: These have to match the host's ld.so.
C_LIBRARY = Family("""
    ld-linux* libBrokenLocale libanl libc libc_malloc_debug libdl libm libmvec libnsl libnss_*
    libpthread libresolv librt libthread_db libutil
""")

#: A process has one of each of these, whoever asks first, so the launcher picks the newest.
CXX_RUNTIME = Family("libstdc++ libgcc_s")
