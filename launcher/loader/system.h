// The few system calls that the loader makes. It has no libc, so that it fits every glibc.
#ifndef GPU_RUNFILES_SYSTEM_H
#define GPU_RUNFILES_SYSTEM_H

#include "text.h"

// Returns zeroed memory that is never freed, or NULL.
void *system_allocate(size_t size);

// Returns the whole file in such memory, followed by a NUL. Returns NULL if it can't be read, or is
// far too long for a table.
char *system_read_file(const char *path, size_t *size);

bool system_exists(const char *path);
bool system_working_directory(char *out, size_t size);
void system_write(int descriptor, const char *text);
_Noreturn void system_exit(int status);

#endif
