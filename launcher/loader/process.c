#include "process.h"

#include "system.h"

enum { AT_BASE = 7, AT_EXECFN = 31 };

static size_t count_of(char **list) {
  size_t count = 0;
  while (list[count]) count++;
  return count;
}

Process process_describe(char **arguments, char **environment) {
  Process process = {arguments, environment, "", false};
  const uintptr_t *pair = (uintptr_t *)(environment + count_of(environment) + 1);
  for (; pair[0]; pair += 2) {
    if (pair[0] == AT_EXECFN) process.path = (const char *)pair[1];
    if (pair[0] == AT_BASE) process.is_through_ld_so = !pair[1];
  }
  return process;
}

char *process_variable(const Process *process, const char *name_and_equals) {
  for (char **each = process->environment; *each; each++) {
    const char *value = text_after(*each, name_and_equals);
    if (value) return (char *)value;
  }
  return NULL;
}

const char *process_executable(const Process *process, Path *out) {
  const char *real = system_link_target(OWN_FILE, out);
  // The path that was given keeps the process's name, where it is a link.
  if (!*real || system_is_same_file(real, process->path)) return process->path;
  // A memfd has no path, and neither has a file that was deleted.
  return system_exists(real) ? real : OWN_FILE;
}

static bool has_same_name(const char *variable, const char *other) {
  while (*variable && *variable != '=' && *variable == *other) variable++, other++;
  return *variable == '=' && *other == '=';
}

void process_restart(const Process *process, const Row *before, const char *const *added,
                     size_t added_count) {
  size_t count = count_of(process->arguments) + count_of(process->environment) + added_count + 2;
  for (const Row *row = before; row; row = row->next) count++;
  const char **arguments = system_allocate(count * sizeof *arguments), **next = arguments;
  if (!arguments) return;
  for (const Row *row = before; row; row = row->next) *next++ = row->key;
  for (char **each = process->arguments; *each; each++) *next++ = *each;

  const char **environment = ++next;
  for (size_t index = 0; index < added_count; index++) *next++ = added[index];
  for (char **each = process->environment; *each; each++) {
    bool is_replaced = false;
    for (size_t index = 0; index < added_count; index++) {
      is_replaced |= has_same_name(*each, added[index]);
    }
    if (!is_replaced) *next++ = *each;
  }
  static Path own;
  system_execute(before ? before->key : process_executable(process, &own), arguments, environment);
}
