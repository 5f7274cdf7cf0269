// The few system calls that the loader and the stub make. With no libc, they fit every glibc.
#ifndef GPU_RUNFILES_SYSTEM_H
#define GPU_RUNFILES_SYSTEM_H

#include "text.h"

// Returns zeroed memory that is never freed, or NULL.
void *system_allocate(size_t size);

// Returns the whole file in such memory, followed by a NUL. Returns NULL if it can't be read, or is
// far too long for a table.
char *system_read_file(const char *path, size_t *size);

// Returns the content of a file of any length, with no NUL after it, or NULL.
const char *system_map_file(const char *path, size_t *size);

// These two return a descriptor that stays open through exec, or a negative number. The second
// makes a file in memory, which has each of a NULL-terminated list of texts with its NUL.
long system_open_for_next_program(const char *path);
long system_file_for_next_program(char **texts);

bool system_ignores_signal(int number);

// Returns how many bytes it has read.
size_t system_read_at(const char *path, size_t offset, void *out, size_t most);

// Reads a file's first and last `half` bytes, or all if it has no more. Returns its size, or -1.
long system_read_ends(const char *path, char *out, size_t half, size_t *count);

// These three return "" if they fail.
const char *system_first_line(const char *path, Path *out);
const char *system_link_target(const char *path, Path *out);
const char *system_host_name(Path *out);

bool system_is_same_file(const char *path, const char *other);

// Returns only if it fails.
void system_execute(const char *path, const char **arguments, const char **environment);

bool system_exists(const char *path);
bool system_working_directory(char *out, size_t size);
void system_write(int descriptor, const char *text);
_Noreturn void system_exit(int status);

#endif
