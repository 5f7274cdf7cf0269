// The stub: the executable that starts the launcher, also on a host that has no Python and no shell.
// It is no script, since a shell drops variables such as `job.id`, and resets SIGCHLD.
#include "../loader/system.h"
#include "child.h"
#include "runfiles.h"
#include "settings.h"

enum { STDERR = 2, CANNOT_START = 127, LAST_SIGNAL = 31 };

static const char *self;
static Path message;

static _Noreturn void stop(const char *problem) {
  static Path line;
  system_write(STDERR, PATH_JOIN(&line, "gpu_runfiles: ", self, ": ", problem, "\n"));
  system_exit(CANNOT_START);
}

static void *allocate(size_t size) {
  void *memory = system_allocate(size);
  if (!memory) stop("there is no memory left.");
  return memory;
}

// Returns the path by which the stub was started, links not followed.
static const char *own_path(const Process *process) {
  static Path real, absolute;
  const char *path = process_executable(process, &real), *given = process->arguments[0];
  // Where a script's #! line names the stub, only the first argument has that path.
  if (path != process->path && given && system_is_same_file(given, path)) path = given;
  if (*path == '/' || !system_working_directory(absolute.text, PATH_SIZE)) return path;
  return PATH_JOIN(&absolute, absolute.text, "/", path);
}

// Python, and a script in front of it, change the environment and the signals as they start. So the
// launcher gets both as they are now. _launch/handover.py reads this.
static const char *handover(const Process *process) {
  long environment = system_file_for_next_program(process->environment);
  if (environment < 0) stop("memfd_create failed. Raise `ulimit -n` and `-f`, or allow that call.");
  size_t ignored = 0;
  for (int number = 1; number <= LAST_SIGNAL; number++) {
    ignored |= (size_t)system_ignores_signal(number) << (number - 1);
  }
  static Path word;
  char first[24], second[24];
  return PATH_JOIN(&word, text_of_number(first, (size_t)environment), ":",
                   text_of_number(second, ignored));
}

static const char *require_runfile(const char *runfiles, const char *name) {
  const char *path = runfiles_find(runfiles, name, allocate(sizeof(Path)));
  if (path) return path;
  stop(PATH_JOIN(&message, "the runfile ", name, " is missing from ", runfiles,
                 ". Build the target or unpack its release again, and keep all its runfiles."));
}

// Returns the word of the command that a setting stands for, or NULL if it is no part of that.
static const char *word_for(const char *entry, const Process *process, const char *runfiles) {
  const char *name = text_after(entry, "runfile=");
  if (name) return require_runfile(runfiles, name);
  if (text_equal(entry, "runfiles=")) return runfiles;
  if (text_equal(entry, "handover=")) return handover(process);
  return text_after(entry, "word=");
}

static const Row *command(const Process *process, const char *runfiles) {
  const Row *first = NULL, **link = &first;
  for (const char *each = setting_after(NULL); each; each = setting_after(each)) {
    const char *word = word_for(each, process, runfiles);
    if (!word) continue;
    Row *row = allocate(sizeof *row);
    row->key = word;
    *link = row;
    link = &row->next;
  }
  return first;
}

// The kernel puts the number of arguments on the stack, then the arguments, then the environment.
__attribute__((used)) static _Noreturn void start(char **stack) {
  char **arguments = stack + 1;
  Process process = process_describe(arguments, arguments + (size_t)stack[0] + 1);
  self = own_path(&process);
  if (!settings_load(self)) {
    stop("it can't read the settings at its own end. Build or unpack it again, and don't strip it.");
  }
  if (*process.arguments) process.arguments++;
  if (setting("is_sys_executable=")) start_python_if_launched(&process, self);

  const char *runfiles = NULL;
  if (setting("anchor=") && !(runfiles = runfiles_choose(&process, self))) {
    stop("its runfiles can't be found."
         " Keep the .runfiles directory or the manifest beside it, or set RUNFILES_DIR.");
  }
  const Row *launcher = command(&process, runfiles);
  process_restart(&process, launcher, NULL, 0);
  stop(PATH_JOIN(&message, "can't start the launcher's Python, ", launcher->key,
                 ". Install it on this machine, or register a hermetic Python toolchain."));
}

#if defined(__x86_64__)
__asm__(".text\n.globl _start\n_start:\n mov %rsp, %rdi\n call start\n");
#else
__asm__(".text\n.globl _start\n_start:\n mov x0, sp\n bl start\n");
#endif
