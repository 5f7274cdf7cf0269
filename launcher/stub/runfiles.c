#include "runfiles.h"

#include "../loader/system.h"
#include "settings.h"

enum { MOST_LINKS = 40 };

static Path chosen, found;

// Returns how a manifest's line for this runfile starts. One with a space in its name is escaped.
static const char *manifest_key(const char *name) {
  static Path key;
  bool has_space = false;
  size_t length = 1;
  key.text[0] = ' ';
  for (; *name && length < PATH_SIZE - 3; name++) {
    has_space |= *name == ' ';
    if (*name == ' ') key.text[length++] = '\\';
    key.text[length++] = *name == ' ' ? 's' : *name;
  }
  text_copy(key.text + length, " ");
  return has_space ? key.text : key.text + 1;
}

static const char *find_in_manifest(const char *manifest, const char *name, Path *out) {
  size_t size;
  const char *at = system_map_file(manifest, &size);
  if (!at) return NULL;
  const char *end = at + size, *key = manifest_key(name);
  while (at < end) {
    const char *wanted = key;
    while (at < end && *wanted && *at == *wanted) at++, wanted++;
    if (!*wanted) {
      size_t length = 0;
      while (at < end && *at != '\n' && length < PATH_SIZE - 1) out->text[length++] = *at++;
      out->text[length] = '\0';
      return out->text;
    }
    while (at < end && *at++ != '\n') {}
  }
  return NULL;
}

const char *runfiles_find(const char *runfiles, const char *name, Path *out) {
  if (!runfiles || !*runfiles) return NULL;
  bool is_directory = system_exists(PATH_JOIN(out, runfiles, "/."));
  const char *path =
      is_directory ? PATH_JOIN(out, runfiles, "/", name) : find_in_manifest(runfiles, name, out);
  return path && system_exists(path) ? path : NULL;
}

static bool are_ours(const char *runfiles) {
  return runfiles_find(runfiles, setting("anchor="), &found);
}

// Tries `path` up to the last `mark` in it, followed by ".runfiles".
static bool are_ours_before(const char *path, const char *mark) {
  PATH_JOIN(&chosen, path);
  for (size_t length = text_length(chosen.text); length--;) {
    if (text_after(chosen.text + length, mark)) {
      chosen.text[length] = '\0';
      return are_ours(PATH_JOIN(&chosen, chosen.text, ".runfiles"));
    }
  }
  return false;
}

// A zip file or an image that another rule has made may give the directory any name.
static bool are_ours_above(const char *path) {
  PATH_JOIN(&chosen, path);
  *(char *)path_file_name(chosen.text) = '\0';
  const char *folder = PATH_JOIN(&found, setting("folder="), "/");
  if (!path_ends_with(chosen.text, folder)) return false;
  chosen.text[text_length(chosen.text) - text_length(folder) - 1] = '\0';
  return are_ours(chosen.text);
}

static bool are_ours_near(const char *path) {
  return are_ours(PATH_JOIN(&chosen, path, ".runfiles")) ||
         are_ours(PATH_JOIN(&chosen, path, ".runfiles_manifest")) ||
         are_ours(PATH_JOIN(&chosen, path, ".runfiles/MANIFEST")) ||
         are_ours_before(path, ".runfiles/") || are_ours_above(path) ||
         are_ours_before(path, ".python");
}

// Returns whether `path` was a link, which it then has followed one step.
static bool follow_link(Path *path) {
  const char *target = system_link_target(path->text, &found);
  if (!*target) return false;
  *(*target == '/' ? path->text : (char *)path_file_name(path->text)) = '\0';
  PATH_JOIN(path, path->text, target);
  return true;
}

const char *runfiles_choose(const Process *process, const char *self) {
  const char *inherited[] = {
      process_variable(process, "RUNFILES_DIR="),
      process_variable(process, "TEST_SRCDIR="),
      process_variable(process, "RUNFILES_MANIFEST_FILE="),
  };
  enum { COUNT = sizeof inherited / sizeof *inherited };
  // They may be another program's, with another target of this name in them.
  for (size_t index = 0; index < COUNT; index++) {
    if (are_ours(inherited[index]) && system_is_same_file(found.text, self)) return inherited[index];
  }
  static Path path;
  PATH_JOIN(&path, self);
  for (size_t links = 0; links < MOST_LINKS; links++) {
    if (are_ours_near(path.text)) return chosen.text;
    if (!follow_link(&path)) break;
  }
  for (size_t index = 0; index < COUNT; index++) {
    if (are_ours(inherited[index])) return inherited[index];
  }
  return NULL;
}
