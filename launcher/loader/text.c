#include "text.h"

size_t text_length(const char *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}

const char *text_copy(char *out, const char *text) {
  for (size_t index = 0; (out[index] = text[index]); index++) {}
  return out;
}

const char *text_of_number(char out[static 24], size_t number) {
  char *start = out + 23;
  *start = '\0';
  do *--start = (char)('0' + number % 10);
  while (number /= 10);
  return start;
}

const char *text_after(const char *text, const char *prefix) {
  for (; *prefix; text++, prefix++) {
    if (*text != *prefix) return NULL;
  }
  return text;
}

bool text_equal(const char *a, const char *b) {
  const char *rest = text_after(a, b);
  return rest && !*rest;
}

bool text_matches(const char *pattern, const char *text, size_t length) {
  const char *after_star = NULL;
  size_t at = 0, star_end = 0;
  while (at < length) {
    if (*pattern == '*') {
      after_star = ++pattern;
      star_end = at;
    } else if (*pattern == '?' || *pattern == text[at]) {
      pattern++;
      at++;
    } else if (after_star) {
      pattern = after_star;
      at = ++star_end;
    } else {
      return false;
    }
  }
  while (*pattern == '*') pattern++;
  return !*pattern;
}

const char *path_join(Path *out, const char *const *parts) {
  size_t length = 0;
  for (; *parts; parts++) {
    for (const char *c = *parts; *c && length < PATH_SIZE - 1; c++) out->text[length++] = *c;
  }
  out->text[length] = '\0';
  return out->text;
}

const char *path_file_name(const char *path) {
  const char *name = path;
  for (; *path; path++) {
    if (*path == '/') name = path + 1;
  }
  return name;
}

const char *path_within(const char *path, const char *folder) {
  const char *rest = text_after(path, folder);
  return rest && (*rest == '/' || !*rest) ? rest : NULL;
}

bool path_ends_with(const char *path, const char *ending) {
  size_t length = text_length(path), ending_length = text_length(ending);
  if (length <= ending_length) return false;
  const char *tail = path + length - ending_length;
  return tail[-1] == '/' && text_equal(tail, ending);
}

void path_normalize(char *path) {
  char *out = path;
  for (const char *in = path; *in;) {
    const char *start = ++in;
    while (*in && *in != '/') in++;
    size_t length = (size_t)(in - start);
    if (length == 2 && start[0] == '.' && start[1] == '.') {
      while (out > path && *--out != '/') {}
    } else if (length > 1 || (length == 1 && start[0] != '.')) {
      *out++ = '/';
      while (start < in) *out++ = *start++;
    }
  }
  *out = '\0';
}

size_t text_adler32(const char *text, const char *end) {
  size_t low = 1, high = 0;
  while (text < end) {
    // 64-bit sums can't overflow within a block this long.
    for (int left = 1 << 20; left && text < end; left--) {
      low += (unsigned char)*text++;
      high += low;
    }
    low %= 65521;
    high %= 65521;
  }
  return high << 16 | low;
}

size_t text_number(const char *text) {
  size_t number = 0;
  while (*text >= '0' && *text <= '9') number = number * 10 + (size_t)(*text++ - '0');
  return number;
}
