// The LD_AUDIT entry points. With no hook on symbols, ld.so binds them as it always does.
#include "allocator.h"
#include "decide.h"
#include "machine.h"
#include "system.h"

#define EXPORTED __attribute__((visibility("default")))

enum { STDOUT = 1, STDERR = 2, CANNOT_START = 127, LA_SER_ORIG = 1 };

// Written by the constructor alone.
static Table table;
static bool tracing;
static Process process;

static bool is_starting = true;

// ld.so calls la_objsearch before there are threads or under its load lock, and copies the answer
// before it lets go of that lock. So one set of buffers serves all threads.
static Path answer, message;

static _Noreturn void stop(const char *problem, const Row *file, const char *remedy) {
  system_write(STDERR, PATH_JOIN(&message, "gpu_runfiles: ", process.path, " can't start: ", problem,
                                 file ? " (" : "", file ? file->key : "", file ? ")" : "", ". ",
                                 remedy, "\n"));
  system_exit(CANNOT_START);
}

__attribute__((constructor)) static void start(int count, char **arguments, char **environment) {
  (void)count;
  process = process_describe(arguments, environment);
  const char *text = process_variable(&process, "_GPU_RUNFILES_TABLE=");
  const char *problem = text ? table_load(&table, text) : "_GPU_RUNFILES_TABLE is not set";
  if (problem) {
    stop(problem, table.lists[INCLUDE],
         "Build and launch the program again, and give a child that has an environment of its own"
         " all of gpu_runfiles.environ().");
  }
  // ld.so only warns about a module that it can't load, so the launcher asks for this answer first.
  if (process_variable(&process, "_GPU_RUNFILES_PROBE=")) {
    system_write(STDOUT, "gpu_runfiles is ready\n");
    system_exit(0);
  }
  if (!launch_again_if_moved(&table, &process)) {
    stop("this machine lacks the launcher", table.lists[LAUNCHER],
         "Put the program at the same path on every machine.");
  }
  const char *trace = process_variable(&process, "GPU_RUNFILES_TRACE=");
  tracing = trace && *trace && !text_equal(trace, "0");
}

// la_objsearch is the same in versions 1 and 2. glibc 2.35 and later refuse version 1 on aarch64.
EXPORTED unsigned la_version(unsigned version) { return version < 2 ? version : 2; }

static void trace(const char *request, const char *outcome, const char *requester) {
  if (!tracing) return;
  system_write(STDERR, PATH_JOIN(&message, "gpu_runfiles: ", request, " -> ", outcome,
                                 " (asked for by ", requester, ")\n"));
}

// NULL would give an error with no name in it. A path that doesn't exist lands in dlerror().
static const char *refusal(const char *request, const char *requester, const char *damage) {
  const char *name = path_file_name(request);
  const char *cause = damage ? damage : "it is not in this program's pinned SDK";
  const Row *remedy = damage ? NULL : table.lists[REMEDY];
  trace(request, PATH_JOIN(&answer, "refused: ", cause), requester);
  return PATH_JOIN(&answer, "/gpu_runfiles refused ", name, ": ", cause, remedy ? ". " : "",
                   remedy ? remedy->key : "");
}

// Returns no flag, so that no binding to or from the library is audited.
EXPORTED unsigned la_objopen(LinkMap *map, long name_space, uintptr_t *cookie) {
  (void)cookie;
  if (is_starting && !name_space) give_allocator_static_tls(map);
  return 0;
}

EXPORTED void la_preinit(uintptr_t *cookie) {
  (void)cookie;
  is_starting = false;
}

EXPORTED const char *la_objsearch(const char *request, uintptr_t *cookie, unsigned stage) {
  if (stage != LA_SER_ORIG) return is_false_driver(&table, request) ? NULL : request;

  // With dlmopen and a path, glibc before 2.35 computes the cookie's address from a null link_map.
  // glibc 2.36 doesn't call this hook for that file at all, only for what the file needs.
  const LinkMap *map = (uintptr_t)cookie < 4096 ? NULL : (const LinkMap *)*cookie;
  const char *requester = map && map->name && *map->name ? map->name : process.path;
  // Python asks this to learn what a name means without loading it, and reads the error.
  const char *question = text_after(request, "/gpu_runfiles where/");
  switch (decide(&table, question ? question : request, requester, &answer)) {
    case REDIRECT:
      if (question) return PATH_JOIN(&message, "/gpu_runfiles found/", answer.text, "/ends");
      trace(request, answer.text, requester);
      return answer.text;
    case REFUSE:
      return refusal(request, requester, damage_of(&table, path_file_name(request)));
    case CHANGED:
      return refusal(request, requester,
                     "the SDK has changed since this program was built or its job began."
                     " Build and start it again");
    default:
      return request;
  }
}
