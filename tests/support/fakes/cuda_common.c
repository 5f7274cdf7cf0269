// Included by every fake NVIDIA library. The environment steers them:
//   FAKE_LOG    the file that gets a line for each call, and for each thing made (+) or freed (-)
//   FAKE_FAIL   a function that returns its library's FAILURE
//   FAKE_WRONG  a function that succeeds with wrong numbers
#include <assert.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Turns a device address into a host address and back. Taking one for the other crashes.
#define ACROSS(pointer) ((void *)((uintptr_t)(pointer) ^ (uintptr_t)1 << 52))
#define WRONG names("FAKE_WRONG", __func__)
#define CALL(format, ...)                       \
  record("%s " format, __func__, ##__VA_ARGS__); \
  if (names("FAKE_FAIL", __func__)) return FAILURE

static inline int names(const char *variable, const char *function) {
  return getenv(variable) && !strcmp(getenv(variable), function);
}

static inline void record(const char *format, ...) {
  if (!getenv("FAKE_LOG")) return;
  FILE *log = fopen(getenv("FAKE_LOG"), "a");
  va_list arguments;
  va_start(arguments, format);
  vfprintf(log, format, arguments);
  va_end(arguments);
  fputc('\n', log);
  fclose(log);
}

static inline void *make(size_t size) {
  void *made = calloc(1, size);
  record("+ %p", made);
  return made;
}

static inline int release(void *made) {
  record("- %p", made);
  free(made);
  return 0;
}
