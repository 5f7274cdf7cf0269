// A scheduler copies an environment to other machines, with what the launcher found on the first.
#ifndef GPU_RUNFILES_MOVED_H
#define GPU_RUNFILES_MOVED_H

#include "process.h"

// If the table was made on another machine, has the launcher start this process again. Returns
// false if that was needed, and failed.
bool launch_again_if_moved(const Table *table, const Process *process);

#endif
