#include "machine.h"

#include "decide.h"
#include "system.h"

// Paths and not link maps, since a library may be closed.
typedef struct Noted {
  const struct Noted *next;
  char path[];
} Noted;

static const Noted *noted;

static bool is_noted(const char *path, bool is_same(const char *, const char *)) {
  const Noted *each = noted;
  while (each && !is_same(each->path, path)) each = each->next;
  return each != NULL;
}

void note_loaded_for_machine(const char *path) {
  if (is_noted(path, text_equal)) return;
  Noted *added = system_allocate(sizeof *added + text_length(path) + 1);
  if (!added) return;
  text_copy(added->path, path);
  added->next = noted;
  noted = added;
}

bool is_for_machine(const Table *table, const char *path) {
  return is_noted(path, text_equal) || belongs_to_machine(table, path);
}

bool was_loaded_for_machine(const char *path) { return is_noted(path, system_is_same_file); }
