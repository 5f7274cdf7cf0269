#include "settings.h"

#include "../loader/system.h"

static const char *mark, *end;

// In two parts, so that the stub's own constants don't hold the mark.
static bool is_mark(const char *text) {
  const char *rest = text_after(text, "@gpu_runfiles ");
  return rest && text_equal(rest, "settings@");
}

bool settings_load(const char *path) {
  size_t size;
  const char *file = system_read_file(path, &size);
  if (!file) return false;
  end = file + size;
  for (mark = end; mark > file; mark--) {
    if (is_mark(mark)) return true;
  }
  return false;
}

const char *setting_after(const char *previous) {
  const char *last = previous ? previous : mark;
  const char *next = last + text_length(last) + 1;
  return next < end ? next : NULL;
}

const char *setting(const char *name_and_equals) {
  for (const char *each = setting_after(NULL); each; each = setting_after(each)) {
    const char *value = text_after(each, name_and_equals);
    if (value) return value;
  }
  return NULL;
}
