// Lets a program start with an allocator that keeps its state in dynamic thread-local storage.
#ifndef GPU_RUNFILES_ALLOCATOR_H
#define GPU_RUNFILES_ALLOCATOR_H

#include "link_map.h"

// Call it once a library that has such storage is mapped, and before it is relocated.
void give_allocator_static_tls(const LinkMap *map);

#endif
