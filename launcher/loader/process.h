// This process as the kernel started it, and how to start it again before any of its code has run.
#ifndef GPU_RUNFILES_PROCESS_H
#define GPU_RUNFILES_PROCESS_H

#include "table.h"

#define OWN_FILE "/proc/self/exe"

typedef struct {
  char **arguments, **environment;
  // What execve was given, which may be a script. The program's own link_map has no name.
  const char *path;
  // Whether the command was ld.so itself, which has then taken its options out of `arguments`.
  bool is_through_ld_so;
} Process;

Process process_describe(char **arguments, char **environment);

// Returns a variable's value, or NULL.
char *process_variable(const Process *process, const char *name_and_equals);

// Replaces the process with the command `before`, followed by its own arguments. With no `before`
// that is its own file. The first `added_count` of `added` replace variables of their names.
// Returns only if it fails.
void process_restart(const Process *process, const Row *before, const char *const *added,
                     size_t added_count);

// Returns the path of the file that is running. For a script that is its interpreter. For a file
// with no path it is OWN_FILE.
const char *process_executable(const Process *process, Path *out);

#endif
