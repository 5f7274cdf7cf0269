// Libraries that start with a program have static TLS. Under any audit module they don't: ld.so has
// laid it out before it loads them, and gives a library a place only if a relocation demands one.
// The others get theirs from malloc on first use, and for malloc's own library that never ends.
// So such a library is given, in memory, one more relocation that demands a place.
#include "allocator.h"

#include "system.h"

enum { DT_STRTAB = 5, DT_SYMTAB = 6, DT_RELA = 7, DT_RELASZ = 8, DT_GNU_HASH = 0x6ffffef5 };

#ifdef __aarch64__
enum { R_TLS_MODULE = 1028, R_TLS_OFFSET = 1030 };
#else
enum { R_TLS_MODULE = 16, R_TLS_OFFSET = 18 };
#endif

typedef struct {
  uintptr_t place, symbol_and_type, addend;
} Relocation;

typedef struct {
  unsigned name;
  unsigned short kind, section;
  uintptr_t value, size;
} Symbol;

// Takes what the added relocation writes.
static uintptr_t unused_offset;

// ld.so has made an address of each of these values, unless the section is read-only.
static Dynamic *entry(const LinkMap *map, uintptr_t tag) {
  for (Dynamic *each = map->dynamic; each && each->tag; each++) {
    if (each->tag == tag) return tag == DT_RELASZ || each->value > map->address ? each : NULL;
  }
  return NULL;
}

static bool defines_malloc(const LinkMap *map) {
  const Dynamic *hash = entry(map, DT_GNU_HASH), *symbols = entry(map, DT_SYMTAB);
  const Dynamic *names = entry(map, DT_STRTAB);
  if (!hash || !symbols || !names) return false;
  const unsigned malloc_hash = 0x0d39ad3d, *header = (const unsigned *)hash->value;
  const unsigned *buckets = header + 4 + 2 * header[2], *chain = buckets + header[0];
  for (unsigned at = header[0] ? buckets[malloc_hash % header[0]] : 0; at; at++) {
    const Symbol *symbol = (const Symbol *)symbols->value + at;
    if (symbol->section && text_equal((const char *)names->value + symbol->name, "malloc")) {
      return true;
    }
    if (chain[at - header[1]] & 1) break;
  }
  return false;
}

void give_allocator_static_tls(const LinkMap *map) {
  Dynamic *table = entry(map, DT_RELA), *size = entry(map, DT_RELASZ);
  if (!map->address || !table || !size || !defines_malloc(map)) return;
  const Relocation *own = (const Relocation *)table->value;
  size_t count = size->value / sizeof *own;
  bool is_dynamic = false;
  for (size_t at = 0; at < count; at++) {
    unsigned type = (unsigned)own[at].symbol_and_type;
    if (type == R_TLS_OFFSET) return;
    is_dynamic |= type == R_TLS_MODULE;
  }
  Relocation *copy = is_dynamic ? system_allocate((count + 1) * sizeof *own) : NULL;
  if (!copy) return;
  for (size_t at = 0; at < count; at++) copy[at] = own[at];
  copy[count] = (Relocation){(uintptr_t)&unused_offset - map->address, R_TLS_OFFSET, 0};
  table->value = (uintptr_t)copy;
  size->value += sizeof *own;
}
