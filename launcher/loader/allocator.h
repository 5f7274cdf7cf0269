// Lets a program start with an allocator that keeps its state in dynamic thread-local storage.
#ifndef GPU_RUNFILES_ALLOCATOR_H
#define GPU_RUNFILES_ALLOCATOR_H

#include "text.h"

typedef struct {
  uintptr_t tag, value;
} Dynamic;

// The start of glibc's link_map.
typedef struct {
  uintptr_t address;
  const char *name;
  Dynamic *dynamic;
} LinkMap;

// Call it once a library is mapped, and before it is relocated.
void give_allocator_static_tls(const LinkMap *map);

#endif
