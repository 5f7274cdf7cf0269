// Under any audit module, ld.so lays that storage out before it loads the libraries, with only the
// room that a tunable asks for. The room comes out of every thread's stack, so it can't be large
// for all. A process that needs more is started again with as much, before any of its code has run.
#include "static_tls.h"

#include "allocator.h"

static const char VARIABLE[] = "GLIBC_TUNABLES=", ROOM[] = "glibc.rtld.optional_static_tls=";
// glibc passes over a tunable that it doesn't know.
static const char COVERED[] = ":gpu_runfiles.covered=";

// The launcher asks for SPARE in every process. glibc's own 512 bytes of that stay free for dlopen.
enum { SPARE = 4096, COVERED_BY_SPARE = SPARE - 512 };

static size_t covered, needed;

static char *find_last(char *text, const char *part) {
  char *found = NULL;
  for (; text && *text; text++) {
    if (text_after(text, part)) found = text;
  }
  return found;
}

void static_tls_start(const Process *process) {
  char *tunables = process_variable(process, VARIABLE), *added = find_last(tunables, COVERED);
  enum { COVERED_BY_DEFAULT = 1024 };
  covered = find_last(tunables, ROOM) ? COVERED_BY_SPARE : COVERED_BY_DEFAULT;
  if (!added) return;
  covered = text_number(text_after(added, COVERED));
  *added = '\0';
}

static size_t asked_for(char *tunables) {
  const char *found = find_last(tunables, ROOM);
  return found ? text_number(text_after(found, ROOM)) : 0;
}

void static_tls_reserve(const Process *process, const LinkMap *map) {
  size_t size = *map->name ? tls_size(map) : 0;
  if (!size) return;
  give_allocator_static_tls(map);
  // valgrind would not follow.
  if ((needed += size) <= covered || process->is_through_ld_so ||
      find_last(process_variable(process, "LD_PRELOAD="), "/vgpreload_")) {
    return;
  }
  static Path variable;
  char *tunables = process_variable(process, VARIABLE), first[24], second[24];
  covered = needed + COVERED_BY_SPARE;
  const char *added = PATH_JOIN(&variable, VARIABLE, tunables ? tunables : "", COVERED,
                                text_of_number(first, covered), ":", ROOM,
                                text_of_number(second, needed + SPARE + asked_for(tunables)));
  process_restart(process, NULL, &added, 1);
}
