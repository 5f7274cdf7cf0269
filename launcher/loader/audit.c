// The LD_AUDIT entry points. With no hook on symbols, ld.so binds them as it always does.
#include "decide.h"
#include "machine.h"
#include "moved.h"
#include "static_tls.h"
#include "system.h"

#define EXPORTED __attribute__((visibility("default")))

enum { STDOUT = 1, STDERR = 2, CANNOT_START = 127, LA_SER_ORIG = 1, LA_ACT_CONSISTENT = 0 };

// Written by the constructor alone.
static Table table;
static bool tracing;
static Process process;
static Path program;
static bool program_is_for_machine, program_is_the_hosts;

static bool is_starting = true;

// ld.so calls la_objsearch before there are threads or under its load lock, and copies the answer
// before it lets go of that lock. So one set of buffers serves all threads.
static Path answer, message;
// Whether the file that ld.so is about to load was left to what has to match the machine.
static bool next_is_for_machine;
// Who has asked for the name that ld.so is searching for.
static const char *current_requester = "";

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
  static_tls_start(&process);
  // By its real path, since a tool is often started through a link in another folder.
  program_is_for_machine = belongs_to_machine(&table, system_link_target(OWN_FILE, &program));
  program_is_the_hosts = program_is_for_machine || is_under_a_toolkit(&table, program.text);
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
  if (is_starting && !name_space) static_tls_reserve(&process, map);
  if (next_is_for_machine) note_loaded_for_machine(map->name);
  next_is_for_machine = false;
  return 0;
}

// Unlike la_preinit, this comes before the libraries' constructors.
EXPORTED void la_activity(uintptr_t *cookie, unsigned activity) {
  (void)cookie;
  if (activity == LA_ACT_CONSISTENT) is_starting = false;
}

// Takes a place where ld.so is about to look. The search goes on, so no error can give the reason.
static bool is_passed_over(const char *path) {
  if (is_false_driver(&table, path)) return true;
  if (next_is_for_machine || !is_in_hosts_toolkit(&table, path, current_requester)) return false;
  if (tracing && system_exists(path)) {
    trace(path, "refused: it is in a host's toolkit", current_requester);
  }
  return true;
}

EXPORTED const char *la_objsearch(const char *request, uintptr_t *cookie, unsigned stage) {
  if (stage != LA_SER_ORIG) return is_passed_over(request) ? NULL : request;

  // With dlmopen and a path, glibc before 2.35 computes the cookie's address from a null link_map.
  // glibc 2.36 doesn't call this hook for that file at all, only for what the file needs.
  LinkMap *map = (uintptr_t)cookie < 4096 ? NULL : (LinkMap *)*cookie;
  bool is_library = map && map->name && *map->name;
  bool for_machine = is_library ? is_for_machine(&table, map->name) : program_is_for_machine;
  const char *requester = is_library ? map->name : program_is_the_hosts ? program.text : process.path;
  current_requester = requester;
  // Python asks these two without loading anything, and reads the answer in the error.
  const char *question = text_after(request, "/gpu_runfiles whose/");
  if (question) return was_loaded_for_machine(question) ? "/gpu_runfiles the machine's" : request;
  question = text_after(request, "/gpu_runfiles where/");
  Decision decision = decide(&table, question ? question : request, requester, for_machine, &answer);
  next_is_for_machine = for_machine && decision == LEAVE;
  switch (decision) {
    case REDIRECT:
      if (question) return PATH_JOIN(&message, "/gpu_runfiles found/", answer.text, "/ends");
      trace(request, answer.text, requester);
      if (map) name_loaded_file(map, answer.text, request);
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
