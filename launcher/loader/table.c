#include "table.h"

#include "system.h"

static const char HEADER[] = "gpu_runfiles table 1 ";

static const struct {
  char word[16];
  int field_count;
} KINDS[KIND_COUNT] = {
    [SERVE] = {"serve", 2},
    [BUNDLED] = {"bundled", 3},
    [PRIVATE] = {"private", 3},
    [GPU] = {"gpu", 1},
    [DRIVER] = {"driver", 1},
    [GPU_PATTERN] = {"gpu-pattern", 1},
    [DRIVER_PATTERN] = {"driver-pattern", 1},
    [ALLOW] = {"allow", 1},
    [SCOPE] = {"scope", 2},
    [BASE] = {"base", 2},
    [DRIVER_FOLDER] = {"driver-folder", 1},
    [NAMED] = {"named", 2},
    [DAMAGED] = {"damaged", 2},
    [REMEDY] = {"remedy", 1},
    [INCLUDE] = {"include", 1},
    [CONTENT] = {"content", 3},
    [PIN] = {"pin", 1},
    [MADE_ON] = {"made-on", 2},
    [MACHINE] = {"machine", 1},
    [MACHINE_PATTERN] = {"machine-pattern", 1},
    [TOOL_FOLDER] = {"tool-folder", 1},
    [PREFER] = {"prefer", 2},
    [TOOLKIT] = {"toolkit", 1},
    [THIRD_PARTY] = {"third-party", 1},
    [LAUNCHER] = {"launcher", 1},
};

static size_t bucket_of(const char *key, size_t length) {
  size_t hash = 0;
  while (length--) hash = hash * 31 + (unsigned char)*key++;
  return hash % BUCKET_COUNT;
}

static bool add_row(Table *table, Row *row, char *line) {
  const char *fields[3] = {"", "", ""};
  int count = 0;
  for (char *c = line; *c; c++) {
    if (*c != '\t') continue;
    if (count == 3) return false;
    *c = '\0';
    fields[count++] = c + 1;
  }
  Kind kind = 0;
  while (kind < KIND_COUNT && !text_equal(line, KINDS[kind].word)) kind++;
  if (kind == KIND_COUNT || count != KINDS[kind].field_count) return false;

  const Row **head = kind <= DRIVER ? &table->buckets[bucket_of(fields[0], text_length(fields[0]))]
                                    : &table->lists[kind];
  row->kind = kind;
  row->key = fields[0];
  row->value = fields[1];
  row->detail = fields[2];
  row->next = *head;
  *head = row;
  return true;
}

// Cuts `text`, which a NUL follows, into rows in place.
static const char *add_rows(Table *table, char *text, size_t size) {
  char *end = text + size;
  char *body = (char *)text_after(text, HEADER);
  if (!body) return "the table is not in this loader's format";
  size_t checksum = text_number(body);
  while (*body >= '0' && *body <= '9') body++;
  // A lost row could let a host's library in, so the table is taken whole or not at all.
  if (*body++ != '\n' || end[-1] != '\n' || checksum != text_adler32(body, end)) {
    return "the table is damaged";
  }

  size_t count = 0;
  for (const char *c = body; c < end; c++) {
    if (!*c) return "the table is damaged";
    count += *c == '\n';
  }
  Row *rows = system_allocate((count + 1) * sizeof(Row));
  if (!rows) return "there is no memory for the table";

  // Last line first, so that each chain is in the order in which it was written.
  for (size_t index = 0; index < count; index++) {
    *--end = '\0';
    while (end > body && end[-1] != '\n') end--;
    if (!add_row(table, &rows[index], end)) return "the table has a row that is not understood";
  }
  return NULL;
}

const char *table_load(Table *table, const char *text) {
  size_t size = text_length(text);
  char *copy = system_allocate(size + 1);
  if (!copy) return "there is no memory for the table";
  text_copy(copy, text);

  const char *problem = add_rows(table, copy, size);
  const Row *include = table->lists[INCLUDE];
  if (!problem && include) {
    copy = system_read_file(include->key, &size);
    problem = copy ? add_rows(table, copy, size) : "the table's file can't be read";
    if (!problem && (include->next || table->lists[INCLUDE] != include)) {
      problem = "the table includes more than one file";
    }
  }
  if (!problem && !table->lists[GPU_PATTERN]) problem = "the table names no GPU libraries";
  return problem;
}

const Row *table_find(const Table *table, Kind kind, const char *key, size_t length,
                      const Row *previous) {
  const Row *row = previous ? previous->next : table->buckets[bucket_of(key, length)];
  for (; row; row = row->next) {
    if (row->kind != kind) continue;
    size_t same = 0;
    while (same < length && row->key[same] == key[same]) same++;
    if (same == length && !row->key[same]) return row;
  }
  return NULL;
}
