// The short way for a child of `sys.executable`. _launch/interpreter.py does the same at length.
#ifndef GPU_RUNFILES_CHILD_H
#define GPU_RUNFILES_CHILD_H

#include "../loader/process.h"

// Becomes the real interpreter if the environment is this program's, and still works.
void start_python_if_launched(const Process *process, const char *self);

#endif
