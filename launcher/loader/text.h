// Strings and paths, without libc.
#ifndef GPU_RUNFILES_TEXT_H
#define GPU_RUNFILES_TEXT_H

typedef __SIZE_TYPE__ size_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef _Bool bool;
#define true 1
#define false 0
#define NULL ((void *)0)

// Room for any path that the kernel accepts. One that is cut off here is too long to open.
enum { PATH_SIZE = 4200 };
typedef struct { char text[PATH_SIZE]; } Path;

size_t text_length(const char *text);
bool text_equal(const char *a, const char *b);

// Returns `out`, which must have room.
const char *text_copy(char *out, const char *text);

// Writes a decimal number in `out`, and returns its start.
const char *text_of_number(char out[static 24], size_t number);

// Returns what follows `prefix` in `text`, or NULL if `text` doesn't start with it.
const char *text_after(const char *text, const char *prefix);

// Matches the first `length` characters of `text` with a pattern that may hold * and ?.
bool text_matches(const char *pattern, const char *text, size_t length);

// Returns the decimal number that `text` starts with, or 0.
size_t text_number(const char *text);

size_t text_adler32(const char *text, const char *end);

// Writes the parts one after another, and returns the result. `out` may be the first part.
#define PATH_JOIN(out, ...) path_join(out, (const char *const[]){__VA_ARGS__, NULL})
const char *path_join(Path *out, const char *const *parts);

const char *path_file_name(const char *path);

// Returns the rest of `path`, from its slash on, if it lies in `folder`; otherwise NULL.
const char *path_within(const char *path, const char *folder);

// Whether `ending` is the last components of `path`.
bool path_ends_with(const char *path, const char *ending);

// Removes empty, "." and ".." components from an absolute path, without asking the file system.
void path_normalize(char *path);

#endif
