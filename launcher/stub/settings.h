// What one copy of the stub is to do. _formats/stub.py adds that to its file, and defines the names.
#ifndef GPU_RUNFILES_SETTINGS_H
#define GPU_RUNFILES_SETTINGS_H

#include "../loader/text.h"

// Returns whether the file has any.
bool settings_load(const char *path);

// Each setting is NAME=VALUE. Returns the first for NULL, and NULL after the last.
const char *setting_after(const char *previous);

// Returns the value of the first with that name, or NULL.
const char *setting(const char *name_and_equals);

#endif
