// Finds a target's runfiles, and in them the few files that it takes to start the launcher.
#ifndef GPU_RUNFILES_RUNFILES_H
#define GPU_RUNFILES_RUNFILES_H

#include "../loader/process.h"

// Returns the directory or the manifest of the stub whose absolute path is `self`, or NULL.
const char *runfiles_choose(const Process *process, const char *self);

// Returns the path of a runfile that exists, or NULL.
const char *runfiles_find(const char *runfiles, const char *name, Path *out);

#endif
