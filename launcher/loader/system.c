#include "system.h"

#if defined(__x86_64__)
enum { READ = 0, WRITE = 1, CLOSE = 3, LSEEK = 8, MMAP = 9, SIGACTION = 13, PREAD = 17, EXECVE = 59,
       UNAME = 63, GETCWD = 79, EXIT_GROUP = 231, OPENAT = 257, FSTATAT = 262, READLINKAT = 267,
       FACCESSAT = 269, MEMFD_CREATE = 319 };

static long call(long number, long a, long b, long c, long d, long e) {
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
}
#elif defined(__aarch64__)
enum { GETCWD = 17, FACCESSAT = 48, OPENAT = 56, CLOSE = 57, LSEEK = 62, READ = 63, WRITE = 64,
       PREAD = 67, READLINKAT = 78, FSTATAT = 79, EXIT_GROUP = 94, SIGACTION = 134, UNAME = 160,
       EXECVE = 221, MMAP = 222, MEMFD_CREATE = 279 };

static long call(long number, long a, long b, long c, long d, long e) {
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e,
                x5 __asm__("x5") = 0;
  __asm__ volatile("svc 0"
                   : "+r"(x0)
                   : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                   : "memory");
  return x0;
}
#else
#error "The gpu_runfiles loader supports Linux on x86-64 and aarch64."
#endif

enum {
  AT_FDCWD = -100,
  INTERRUPTED = -4,
  // Opening a named pipe would otherwise wait for a writer.
  READ_ONLY_CLOSE_ON_EXEC_NO_WAIT = 02004000,
  READ_ONLY = 0,
  FROM_START = 0,
  FROM_END = 2,
  READABLE = 1,
  READ_AND_WRITE = 3,
  PRIVATE_MAPPING = 2,
  PRIVATE_ANONYMOUS_POPULATED = 0x8022,
  // Hundreds of times a large table. A wrong file must not take all of the machine's memory.
  LONGEST_FILE = 64 << 20,
};

void *system_allocate(size_t size) {
  long address = call(MMAP, 0, (long)size, READ_AND_WRITE, PRIVATE_ANONYMOUS_POPULATED, -1);
  return address < 0 ? NULL : (void *)address;
}

// A copy and not a mapping, since a rebuild may rewrite the file while the program runs.
char *system_read_file(const char *path, size_t *size) {
  long file = call(OPENAT, AT_FDCWD, (long)path, READ_ONLY_CLOSE_ON_EXEC_NO_WAIT, 0, 0);
  if (file < 0) return NULL;
  long length = call(LSEEK, file, 0, FROM_END, 0, 0);
  char *text = length < 0 || length > LONGEST_FILE ? NULL : system_allocate((size_t)length + 1);
  call(LSEEK, file, 0, FROM_START, 0, 0);
  for (long done = 0; text && done < length;) {
    long count = call(READ, file, (long)(text + done), length - done, 0, 0);
    if (count > 0) {
      done += count;
    } else if (count != INTERRUPTED) {
      text = NULL;
    }
  }
  call(CLOSE, file, 0, 0, 0, 0);
  *size = (size_t)length;
  return text;
}

const char *system_map_file(const char *path, size_t *size) {
  long file = call(OPENAT, AT_FDCWD, (long)path, READ_ONLY_CLOSE_ON_EXEC_NO_WAIT, 0, 0);
  if (file < 0) return NULL;
  long length = call(LSEEK, file, 0, FROM_END, 0, 0);
  long address = length <= 0 ? -1 : call(MMAP, 0, length, READABLE, PRIVATE_MAPPING, file);
  call(CLOSE, file, 0, 0, 0, 0);
  *size = (size_t)length;
  return address < 0 ? NULL : (const char *)address;
}

long system_open_for_next_program(const char *path) {
  return call(OPENAT, AT_FDCWD, (long)path, READ_ONLY, 0, 0);
}

long system_file_for_next_program(char **texts) {
  long file = call(MEMFD_CREATE, (long)"gpu_runfiles", 0, 0, 0, 0);
  for (; file >= 0 && *texts; texts++) {
    long size = (long)text_length(*texts) + 1;
    if (call(WRITE, file, (long)*texts, size, 0, 0) != size) return -1;
  }
  return file;
}

bool system_ignores_signal(int number) {
  enum { IGNORED = 1, MASK_BYTES = 8 };
  // On both processors the action starts with the handler.
  static uintptr_t action[4];
  return !call(SIGACTION, number, 0, (long)action, MASK_BYTES, 0) && action[0] == IGNORED;
}

long system_read_ends(const char *path, char *out, size_t half, size_t *count) {
  long file = call(OPENAT, AT_FDCWD, (long)path, READ_ONLY_CLOSE_ON_EXEC_NO_WAIT, 0, 0);
  if (file < 0) return -1;
  long size = call(LSEEK, file, 0, FROM_END, 0, 0);
  long tail = size > 2 * (long)half ? size - (long)half : (long)half;
  long first = call(PREAD, file, (long)out, (long)half, 0, 0);
  long last = first == (long)half ? call(PREAD, file, (long)(out + half), (long)half, tail, 0) : 0;
  call(CLOSE, file, 0, 0, 0, 0);
  *count = (size_t)(first + last);
  return first < 0 || last < 0 ? -1 : size;
}

size_t system_read_at(const char *path, size_t offset, void *out, size_t most) {
  long file = call(OPENAT, AT_FDCWD, (long)path, READ_ONLY_CLOSE_ON_EXEC_NO_WAIT, 0, 0);
  if (file < 0) return 0;
  long count = call(PREAD, file, (long)out, (long)most, (long)offset, 0);
  call(CLOSE, file, 0, 0, 0, 0);
  return count < 0 ? 0 : (size_t)count;
}

const char *system_first_line(const char *path, Path *out) {
  size_t count = system_read_at(path, 0, out->text, PATH_SIZE - 1), end = 0;
  while (end < count && out->text[end] != '\n') end++;
  out->text[end] = '\0';
  return out->text;
}

const char *system_link_target(const char *path, Path *out) {
  long count = call(READLINKAT, AT_FDCWD, (long)path, (long)out->text, PATH_SIZE - 1, 0);
  out->text[count < 0 ? 0 : count] = '\0';
  return out->text;
}

const char *system_host_name(Path *out) {
  enum { NODE_NAME_AT = 65 };
  return call(UNAME, (long)out->text, 0, 0, 0, 0) ? "" : out->text + NODE_NAME_AT;
}

bool system_is_same_file(const char *path, const char *other) {
  // On both processors the status starts with the device and the inode.
  static uintptr_t one[18], two[18];
  return !call(FSTATAT, AT_FDCWD, (long)path, (long)one, 0, 0) &&
         !call(FSTATAT, AT_FDCWD, (long)other, (long)two, 0, 0) && one[0] == two[0] &&
         one[1] == two[1];
}

void system_execute(const char *path, const char **arguments, const char **environment) {
  call(EXECVE, (long)path, (long)arguments, (long)environment, 0, 0);
}

bool system_exists(const char *path) { return call(FACCESSAT, AT_FDCWD, (long)path, 0, 0, 0) == 0; }

bool system_working_directory(char *out, size_t size) {
  return call(GETCWD, (long)out, (long)size, 0, 0, 0) > 0;
}

void system_write(int descriptor, const char *text) {
  call(WRITE, descriptor, (long)text, (long)text_length(text), 0, 0);
}

_Noreturn void system_exit(int status) {
  for (;;) call(EXIT_GROUP, status, 0, 0, 0, 0);
}
