// Usage: racing HOLDER LATE NAME...
// Loads each NAME from threads and from forked children, and prints the stage, the name and the
// copy or error. Only children load LATE. HOLDER's constructor calls held().
// Build it with FORKS defined: how many children start while the threads are busy.
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 64, ROUNDS = 3, SECONDS_UNTIL_HUNG = 120 };

static char *late, **names;
static int name_count, forking;
static const char *thread_stage;
static pthread_t threads[THREADS];
static pthread_barrier_t all, pair;
// dlerror takes gettext's lock. On glibc 2.17 a child that is forked meanwhile waits for it forever.
static pthread_mutex_t translating = PTHREAD_MUTEX_INITIALIZER;

// A line is printed unless its hash is `*last`. Threads repeat for as long as the forks take.
static void load(const char *stage, const char *name, unsigned long *last) {
  void *handle = dlopen(name, RTLD_NOW);
  const char *(*which_copy)(void) = handle ? dlsym(handle, "which_copy") : NULL;
  // One write and no stream, so that lines are neither mixed nor inherited.
  char line[1024];
  pthread_mutex_lock(&translating);
  int length = snprintf(line, sizeof line, "%s\t%s\t%s\n", stage, name,
                        handle ? which_copy() : dlerror());
  pthread_mutex_unlock(&translating);
  unsigned long hash = 1;
  for (int i = 0; i < length; i++) hash = hash * 131 + line[i];
  if (hash != *last && write(1, line, length) != length) _exit(1);
  *last = hash;
  if (handle) dlclose(handle);
}

static void *load_in_turn(void *first) {
  unsigned long last[name_count];
  for (int i = 0; i < name_count; i++) last[i] = 0;
  pthread_barrier_wait(&all);
  for (long i = 0; i < ROUNDS * name_count || __atomic_load_n(&forking, __ATOMIC_SEQ_CST); i++) {
    int index = ((long)first + i) % name_count;
    load(thread_stage, names[index], last + index);
  }
  return NULL;
}

static void start_threads(const char *stage) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN > 65536 ? PTHREAD_STACK_MIN : 65536);
  thread_stage = stage;
  for (long i = 0; i < THREADS; i++) {
    if (pthread_create(threads + i, &small, load_in_turn, (void *)i)) exit(2);
  }
  pthread_barrier_wait(&all);
}

static void join_threads(void) {
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void load_in_child(const char *stage) {
  pthread_mutex_lock(&translating);
  pid_t child = fork();
  pthread_mutex_unlock(&translating);
  if (!child) {
    alarm(SECONDS_UNTIL_HUNG);
    load(stage, late, &(unsigned long){0});
    for (int i = 0; i < name_count; i++) load(stage, names[i], &(unsigned long){0});
    _exit(0);
  }
  int status;
  if (wait(&status) < 0 || status) _exit(3);
}

void held(void) {
  pthread_barrier_wait(&pair);
  pthread_barrier_wait(&pair);
}

static void *open_holder(void *name) {
  if (!dlopen(name, RTLD_NOW)) _exit(4);
  return NULL;
}

int main(int count, char **arguments) {
  late = arguments[2], names = arguments + 3, name_count = count - 3;
  pthread_barrier_init(&all, NULL, THREADS + 1);
  pthread_barrier_init(&pair, NULL, 2);
  alarm(SECONDS_UNTIL_HUNG);

  start_threads("threads that load and unload");
  join_threads();
  load_in_child("child of a quiet parent");

  pthread_create(threads, NULL, open_holder, arguments[1]);
  pthread_barrier_wait(&pair);
  load_in_child("child during a constructor");
  pthread_barrier_wait(&pair);
  pthread_join(threads[0], NULL);

  // glibc's own lists don't survive a fork while a file is being mapped or unmapped, with or
  // without the loader. So these stay open, and the threads only make ld.so ask about them.
  for (int i = 0; i < name_count; i++) dlopen(names[i], RTLD_NOW);
  forking = 1;
  start_threads("threads during forks");
  for (int i = 0; i < FORKS; i++) load_in_child("child during requests");
  __atomic_store_n(&forking, 0, __ATOMIC_SEQ_CST);
  join_threads();
}
