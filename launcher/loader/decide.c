#include "decide.h"

#include "system.h"

// Too large for the smallest thread stacks. audit.c says why sharing them is safe.
static Path normalized, scope_folder, beside;

// Returns the length of "libcudart" in "libcudart.so.13", or 0 if the first dot doesn't start
// ".so", as in a wheel's renamed copy, "libcudart.1a2b3c4d.so.13".
static size_t stem_length(const char *name) {
  size_t length = 0;
  while (name[length] && name[length] != '.') length++;
  const char *rest = text_after(name + length, ".so");
  return rest && (!*rest || *rest == '.') ? length : 0;
}

static bool any_matches(const Row *patterns, const char *text, size_t length) {
  for (; patterns; patterns = patterns->next) {
    if (text_matches(patterns->key, text, length)) return true;
  }
  return false;
}

static bool in_family(const Table *table, Kind stems, Kind patterns, const char *name) {
  size_t stem = stem_length(name);
  return stem && (table_find(table, stems, name, stem, NULL) ||
                  any_matches(table->lists[patterns], name, stem));
}

// Returns the length of `name` without the last of its dotted parts.
static size_t shortened(const char *name, size_t length) {
  while (length && name[--length] != '.') {}
  return length;
}

static bool rebase(const Row *base, const char *runfile, Path *out) {
  const char *rest = *base->key ? path_within(runfile, base->key) : runfile;
  if (rest) PATH_JOIN(out, base->value, *base->key ? "" : "/", rest);
  return rest != NULL;
}

// A child of a running job reads the table's file anew, and a rebuild may have replaced that.
static bool is_of_another_build(const Table *table) {
  const Row *pin = table->lists[PIN];
  return pin && pin->next && !text_equal(pin->key, pin->next->key);
}

// Times and inodes differ between copies of one file, so this goes by content.
static bool has_other_content(const Table *table, const char *runfile, const char *path) {
  enum { HALF = 1 << 15 };
  static char ends[2 * HALF];
  const Row *row = table_find(table, CONTENT, runfile, text_length(runfile), NULL);
  size_t count;
  long size = row ? system_read_ends(path, ends, HALF, &count) : -1;
  return size >= 0 && ((size_t)size != text_number(row->value) ||
                       text_adler32(ends, ends + count) != text_number(row->detail));
}

// A runfile that has gone still yields a path, so that the load fails and names it.
static Decision redirect(const Table *table, const char *runfile, Path *out) {
  for (const Row *row = table->lists[PREFER]; row; row = row->next) {
    if (!text_equal(row->key, runfile)) continue;
    PATH_JOIN(out, row->value);
    return REDIRECT;
  }
  PATH_JOIN(out, *runfile == '/' ? "" : "/", runfile);
  for (const Row *base = table->lists[BASE]; base && *runfile != '/'; base = base->next) {
    if (rebase(base, runfile, out) && (!base->next || system_exists(out->text))) break;
  }
  bool is_stale = *runfile != '/' && is_of_another_build(table);
  return is_stale || has_other_content(table, runfile, out->text) ? CHANGED : REDIRECT;
}

static const char *normalize(const char *path, const char *requester) {
  const char *after_origin = path_within(path, "$ORIGIN");
  if (!after_origin) after_origin = path_within(path, "${ORIGIN}");
  const char *start = after_origin ? requester : path;
  if (*start == '/' || !system_working_directory(normalized.text, PATH_SIZE)) {
    normalized.text[0] = '\0';
  }
  PATH_JOIN(&normalized, normalized.text, "/", start, after_origin ? "/.." : "",
            after_origin ? after_origin : "");
  path_normalize(normalized.text);
  return normalized.text;
}

// Whether the normalized `path` is in a folder of `scope`, or of any scope if that is NULL.
static bool in_scope(const Table *table, const char *scope, const char *path) {
  for (const Row *row = table->lists[SCOPE]; row; row = row->next) {
    if (scope && !text_equal(row->key, scope)) continue;
    for (const Row *base = table->lists[BASE]; base; base = base->next) {
      if (rebase(base, row->value, &scope_folder) && path_within(path, scope_folder.text)) {
        return true;
      }
    }
  }
  return false;
}

bool is_false_driver(const Table *table, const char *path) {
  const char *name = path_file_name(path);
  if (!in_family(table, DRIVER, DRIVER_PATTERN, name)) return false;
  path = normalize(path, "");
  return text_matches("*/stubs/*", path, text_length(path)) || in_scope(table, NULL, path);
}

static Decision decide_driver(const Table *table, const char *request, Path *out) {
  const char *name = path_file_name(request);
  if (name != request && !is_false_driver(table, request)) return LEAVE;
  // Containers get the driver's sonames alone, and an unversioned name is often a toolkit's stub.
  bool unversioned = !name[stem_length(name) + sizeof(".so") - 1];
  for (const Row *folder = table->lists[DRIVER_FOLDER]; folder; folder = folder->next) {
    if (unversioned && system_exists(PATH_JOIN(out, folder->key, "/", name, ".1"))) return REDIRECT;
    if (system_exists(PATH_JOIN(out, folder->key, "/", name))) return REDIRECT;
  }
  if (name == request) return LEAVE;
  PATH_JOIN(out, name);
  return REDIRECT;
}

// "libcudart.so.13.0.96" may be the pinned "libcudart.so.13", but "libcudart.so.12" is never
// the pinned "libcudart.so".
static const Row *served_with_shorter_version(const Table *table, const char *name) {
  size_t unversioned = stem_length(name) + sizeof(".so") - 1;
  for (size_t length = text_length(name); (length = shortened(name, length)) > unversioned;) {
    const Row *row = table_find(table, SERVE, name, length, NULL);
    if (row) return row;
  }
  return NULL;
}

static bool is_allowed(const Table *table, const char *name) {
  for (size_t length = text_length(name); length; length = shortened(name, length)) {
    if (any_matches(table->lists[ALLOW], name, length)) return true;
  }
  return false;
}

static bool is_in_tool_folder(const Table *table, const char *path) {
  return any_matches(table->lists[TOOL_FOLDER], path, text_length(path));
}

bool belongs_to_machine(const Table *table, const char *path) {
  const char *name = path_file_name(path);
  for (const Row *row = table->lists[PREFER]; row; row = row->next) {
    if (text_equal(row->value, path)) return true;
  }
  return in_family(table, DRIVER, DRIVER_PATTERN, name) || is_in_tool_folder(table, path) ||
         (in_family(table, MACHINE, MACHINE_PATTERN, name) &&
          !table_find(table, SERVE, name, text_length(name), NULL));
}

// Only a tool's folder is all its own. A plugin may lie beside a host's whole toolkit.
static bool is_brought(const Table *table, const char *request, const char *requester) {
  if (request == path_file_name(request)) request = PATH_JOIN(&beside, "$ORIGIN/", request);
  const char *path = normalize(request, requester);
  return is_in_tool_folder(table, path) && system_exists(path);
}

bool is_under_a_toolkit(const Table *table, const char *path) {
  for (const Row *row = table->lists[TOOLKIT]; row; row = row->next) {
    if (path_within(path, row->key)) return true;
  }
  return false;
}

// No list can name every library of a toolkit. A host's own tool, such as cuda-gdb, keeps them.
bool is_in_hosts_toolkit(const Table *table, const char *path, const char *requester) {
  if (!table->lists[TOOLKIT] || !is_under_a_toolkit(table, normalize(path, requester))) return false;
  const char *name = path_file_name(path);
  size_t stem = stem_length(name);
  if (!stem || any_matches(table->lists[THIRD_PARTY], name, stem)) return false;
  if (is_allowed(table, name) || belongs_to_machine(table, path)) return false;
  return !is_under_a_toolkit(table, normalize(requester, ""));
}

Decision decide(const Table *table, const char *request, const char *requester, bool for_machine,
                Path *out) {
  const char *name = path_file_name(request);
  size_t length = text_length(name);
  bool by_path = name != request;
  const Row *row = NULL;

  if (for_machine && is_brought(table, request, requester)) return LEAVE;
  while (by_path && (row = table_find(table, BUNDLED, name, length, row))) {
    if (path_ends_with(normalize(request, requester), row->detail)) {
      return redirect(table, row->value, out);
    }
  }
  if ((row = table_find(table, SERVE, name, length, NULL))) return redirect(table, row->value, out);
  if (in_family(table, DRIVER, DRIVER_PATTERN, name)) return decide_driver(table, request, out);
  if (in_family(table, GPU, GPU_PATTERN, name)) {
    if ((row = served_with_shorter_version(table, name))) return redirect(table, row->value, out);
    bool is_machines = for_machine || in_family(table, MACHINE, MACHINE_PATTERN, name);
    return is_machines || is_allowed(table, name) ? LEAVE : REFUSE;
  }
  while (!by_path && (row = table_find(table, PRIVATE, name, length, row))) {
    if (text_equal(row->detail, "*") || in_scope(table, row->detail, normalize(requester, ""))) {
      return redirect(table, row->value, out);
    }
  }
  if (by_path && !for_machine && is_in_hosts_toolkit(table, request, requester)) return REFUSE;
  row = by_path ? NULL : table_find(table, NAMED, name, length, NULL);
  return row ? redirect(table, row->value, out) : LEAVE;
}

const char *damage_of(const Table *table, const char *name) {
  const Row *row = table_find(table, DAMAGED, name, stem_length(name), NULL);
  return row ? row->value : NULL;
}
