#include "child.h"

#include "../loader/system.h"
#include "settings.h"

static Path first, second;

static const char *variable(const Process *process, const char *name_and_equals) {
  const char *value = process_variable(process, name_and_equals);
  return value ? value : "";
}

static const char *folder_of(const char *path, Path *out) {
  PATH_JOIN(out, path);
  *(char *)path_file_name(out->text) = '\0';
  return out->text;
}

// By the folder, in which the stub has several names.
static bool is_from_this_program(const Process *process, const char *self) {
  const char *parents = variable(process, "_GPU_RUNFILES_PYTHON=");
  return system_is_same_file(folder_of(parents, &first), folder_of(self, &second));
}

static const char *after_last_colon(const char *text) {
  const char *rest = text;
  for (; *text; text++) {
    if (*text == ':') rest = text + 1;
  }
  return rest;
}

static bool has_loader(const Process *process) {
  const char *loader = after_last_colon(variable(process, "LD_AUDIT="));
  return path_ends_with(loader, "libgpu_runfiles.so") && system_exists(loader) &&
         *variable(process, "_GPU_RUNFILES_TABLE=");
}

static bool has_runfiles(const Process *process) {
  const char *anchor = setting("anchor=");
  return !anchor || system_exists(PATH_JOIN(&first, variable(process, "RUNFILES_DIR="), "/", anchor));
}

// Under -E, -I or -S, PYTHONPATH is no way in. A wrong yes costs only the launcher's time.
static bool may_be_isolated(char **arguments) {
  for (; *arguments && !text_equal(*arguments, "-c") && !text_equal(*arguments, "-m"); arguments++) {
    for (const char *letter = *arguments; **arguments == '-' && *letter; letter++) {
      if (*letter == 'E' || *letter == 'I' || *letter == 'S') return true;
    }
  }
  return false;
}

// Returns the variable with `site` before its entries. It may be far longer than a path.
static const char *python_path_with(const char *site, const char *given) {
  const char *start = PATH_JOIN(&first, "PYTHONPATH=", site, *given ? ":" : "");
  char *whole = system_allocate(text_length(start) + text_length(given) + 1);
  if (whole) text_copy(whole + text_length(text_copy(whole, start)), given);
  return whole;
}

void start_python_if_launched(const Process *process, const char *self) {
  const char *site = variable(process, "_GPU_RUNFILES_SITE=");
  bool needs_launcher = !is_from_this_program(process, self) || !has_loader(process) ||
                        !has_runfiles(process) || may_be_isolated(process->arguments) ||
                        !*site || after_last_colon(site) != site ||
                        *variable(process, "GPU_RUNFILES_COMMAND=") ||
                        *variable(process, "GPU_RUNFILES_RUN_UNDER=");
  if (needs_launcher) return;
  const char *added[] = {
      python_path_with(site, variable(process, "PYTHONPATH=")),
      "_GPU_RUNFILES_THROUGH_STUB=1",
  };
  static Row python;
  python.key = variable(process, "_GPU_RUNFILES_REAL_PYTHON=");
  if (added[0]) process_restart(process, &python, added, 2);
}
