// The table that the loader answers from. _formats/table.py writes it and defines its rows.
#ifndef GPU_RUNFILES_TABLE_H
#define GPU_RUNFILES_TABLE_H

#include "text.h"

typedef enum {
  // Found by key.
  SERVE, NAMED, BUNDLED, PRIVATE, DAMAGED, CONTENT, GPU, MACHINE, DRIVER,
  // Found by walking all the rows of the kind.
  GPU_PATTERN, DRIVER_PATTERN, ALLOW, SCOPE, BASE, DRIVER_FOLDER, REMEDY, INCLUDE, PIN, MADE_ON,
  LAUNCHER, MACHINE_PATTERN, TOOL_FOLDER, PREFER, TOOLKIT, THIRD_PARTY,
  KIND_COUNT,
} Kind;

typedef struct Row {
  const struct Row *next;
  Kind kind;
  const char *key, *value, *detail;
} Row;

enum { BUCKET_COUNT = 1024 };

// Read-only once it is loaded.
typedef struct {
  const Row *buckets[BUCKET_COUNT];
  const Row *lists[KIND_COUNT];
} Table;

// Adds the rows of `text`, and of the file that it includes. Returns NULL, or what is wrong.
const char *table_load(Table *table, const char *text);

// Returns the first row of a keyed kind whose key is `length` characters of `key`, or the next
// one after `previous`.
const Row *table_find(const Table *table, Kind kind, const char *key, size_t length,
                      const Row *previous);

#endif
