#include "system.h"

#if defined(__x86_64__)
enum { READ = 0, WRITE = 1, CLOSE = 3, LSEEK = 8, MMAP = 9, GETCWD = 79, EXIT_GROUP = 231,
       OPENAT = 257, FACCESSAT = 269 };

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
       EXIT_GROUP = 94, MMAP = 222 };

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
  FROM_START = 0,
  FROM_END = 2,
  READ_AND_WRITE = 3,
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
