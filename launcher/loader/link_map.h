// What ld.so knows of a file that it has mapped.
#ifndef GPU_RUNFILES_LINK_MAP_H
#define GPU_RUNFILES_LINK_MAP_H

#include "text.h"

typedef struct {
  uintptr_t tag, value;
} Dynamic;

typedef struct Name {
  const char *text;
  struct Name *next;
  int is_kept;
} Name;

// The start of glibc's link_map. The last three are private, and have been so since glibc 2.4.
typedef struct LinkMap {
  uintptr_t address;
  const char *name;
  Dynamic *dynamic;
  struct LinkMap *next, *previous, *real;
  long name_space;
  Name *names;
} LinkMap;

// Returns the room that a library's thread-local storage takes.
size_t tls_size(const LinkMap *map);

// If `path` is loaded in the namespace of `any`, makes it answer to `name` too.
void name_loaded_file(LinkMap *any, const char *path, const char *name);

#endif
