// The loader's parser and matching in an ordinary program, where sanitizers can watch them.
//
// It reads strings that end in NUL, and answers each command with one:
//   "table" TEXT                what is wrong with it, or ""
//   "decide" REQUEST REQUESTER  "leave", "refuse", "changed", or "load " and a path
//   "search" PATH               "skip" or "try"
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#undef NULL
#include "decide.h"

enum { SECONDS_UNTIL_HUNG = 60, MOST_BLOCKS = 64 };

static void *blocks[MOST_BLOCKS];
static int block_count;

// ASan doesn't guard mapped pages, so the loader gets heap blocks of exactly the size it asks for.
void *__wrap_system_allocate(size_t size) { return blocks[block_count++] = calloc(1, size); }

char *__real_system_read_file(const char *path, size_t *size);
char *__wrap_system_read_file(const char *path, size_t *size) {
  char *mapped = __real_system_read_file(path, size);
  if (!mapped) return NULL;
  char *copy = memcpy(__wrap_system_allocate(*size + 1), mapped, *size + 1);
  munmap(mapped, *size + 1);
  return copy;
}

static char *next_string(void) {
  static char *buffer;
  static size_t room;
  if (getdelim(&buffer, &room, '\0', stdin) < 0) _exit(0);
  return strdup(buffer);
}

int main(void) {
  static Table table;
  static Path path;
  for (;;) {
    char *command = next_string(), *argument = next_string();
    alarm(SECONDS_UNTIL_HUNG);
    if (!strcmp(command, "table")) {
      while (block_count) free(blocks[--block_count]);
      memset(&table, 0, sizeof table);
      const char *problem = table_load(&table, argument);
      fputs(problem ? problem : "", stdout);
    } else if (!strcmp(command, "decide")) {
      char *requester = next_string();
      Decision decision =
          decide(&table, argument, requester, belongs_to_machine(&table, requester), &path);
      if (decision == REDIRECT) printf("load %s", path.text);
      else fputs(decision == REFUSE ? "refuse" : decision == CHANGED ? "changed" : "leave", stdout);
      free(requester);
    } else {
      fputs(is_false_driver(&table, argument) ? "skip" : "try", stdout);
    }
    alarm(0);
    putchar('\0');
    fflush(stdout);
    free(command);
    free(argument);
  }
}
