// Keeps track of the files that are loaded for the machine's sake: its driver, plugins and tools,
// and all that those have asked for in turn.
#ifndef GPU_RUNFILES_MACHINE_H
#define GPU_RUNFILES_MACHINE_H

#include "table.h"

void note_loaded_for_machine(const char *path);

// `path` is as ld.so spells it.
bool is_for_machine(const Table *table, const char *path);

// The same for any path of a file that was noted.
bool was_loaded_for_machine(const char *path);

#endif
