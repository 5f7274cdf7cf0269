// What to do about a request for a library.
#ifndef GPU_RUNFILES_DECIDE_H
#define GPU_RUNFILES_DECIDE_H

#include "table.h"

// CHANGED is a refusal of a pinned file that a rebuild or an upgrade has replaced.
typedef enum { LEAVE, REDIRECT, REFUSE, CHANGED } Decision;

// Decides on `request`, a name or a path, which the file `requester` makes. With REDIRECT, `out`
// is what to load. What has to match the machine asks `for_machine`, and is refused nothing.
Decision decide(const Table *table, const char *request, const char *requester, bool for_machine,
                Path *out);

// Whether this file's own name or place says that it has to match the machine.
bool belongs_to_machine(const Table *table, const char *path);

// Whether `path`, a place where ld.so is about to look, would be a stub or a vendored driver.
bool is_false_driver(const Table *table, const char *path);

// Whether the normalized `path` is in a toolkit that is installed on the host.
bool is_under_a_toolkit(const Table *table, const char *path);

// Whether `path` is a library of a host's toolkit, which `requester` must not get from there.
bool is_in_hosts_toolkit(const Table *table, const char *path, const char *requester);

// Returns why the SDK's own copy of a refused library can't be used, or NULL if it has none.
const char *damage_of(const Table *table, const char *name);

#endif
