#include "link_map.h"

#include "system.h"

enum { PT_TLS = 7 };

typedef struct {
  unsigned type, flags;
  uintptr_t places[4], size, alignment;
} Segment;

// From the file, since a library that is linked for an address of its own has no header at its base.
size_t tls_size(const LinkMap *map) {
  static struct {
    char identity[32];
    uintptr_t segments_at;
    unsigned short other[8], count;
  } header;
  static Segment segments[64];
  if (system_read_at(map->name, 0, &header, sizeof header) != sizeof header) return 0;
  // patchelf and BOLT move them far into the file.
  size_t length = system_read_at(map->name, header.segments_at, segments, sizeof segments);
  for (size_t at = 0; at < header.count && at < length / sizeof *segments; at++) {
    if (segments[at].type == PT_TLS) return segments[at].size + segments[at].alignment;
  }
  return 0;
}

// ld.so notes the name that was asked for only if the redirection loads a file. Its check of symbol
// versions then looks that name up, and aborts.
void name_loaded_file(LinkMap *any, const char *path, const char *name) {
  while (any->previous) any = any->previous;
  while (any && !(any->real == any && any->names && system_is_same_file(any->name, path))) {
    any = any->next;
  }
  Name *added = any ? system_allocate(sizeof *added + text_length(name) + 1) : NULL;
  if (!added) return;
  *added = (Name){text_copy((char *)(added + 1), name), any->names->next, true};
  // Other threads read the list with no lock.
  __atomic_store_n(&any->names->next, added, __ATOMIC_RELEASE);
}
