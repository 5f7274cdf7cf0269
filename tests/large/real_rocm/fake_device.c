/* For LD_PRELOAD: makes HIP report one device of the architecture GFX, on which nothing runs.
 *
 * Each file that the process opens, or loads onto the device, is appended to the file that
 * FAKE_DEVICE_LOG names. A file is used because the libraries abort when their data is bad. */

#define _GNU_SOURCE
#define __HIP_PLATFORM_AMD__
#include <dlfcn.h>
#include <fcntl.h>
#include <hip/hip_runtime_api.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { COMPUTE_UNITS = 104, WAVEFRONT = 64 };

static char opaque_handle;

static void record(const char *path) {
  const char *name = getenv("FAKE_DEVICE_LOG");
  int log = name ? openat(AT_FDCWD, name, O_WRONLY | O_APPEND | O_CREAT, 0600) : -1;
  if (log < 0) return;
  /* One write, since rocBLAS loads from several threads. */
  struct iovec line[] = {{(char *)path, strlen(path)}, {"\n", 1}};
  if (writev(log, line, 2) < 0) abort();
  close(log);
}

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  int descriptor = openat(AT_FDCWD, path, flags, mode);
  if (descriptor >= 0) record(path);
  return descriptor;
}

/* This is what std::ifstream calls. */
FILE *fopen64(const char *path, const char *mode) {
  __typeof__(fopen64) *real = dlsym(RTLD_NEXT, "fopen64");
  FILE *file = real(path, mode);
  if (file) record(path);
  return file;
}

FILE *fopen(const char *path, const char *mode) { return fopen64(path, mode); }

hipError_t hipGetDeviceCount(int *count) {
  *count = 1;
  return hipSuccess;
}

hipError_t hipGetDevice(int *device) {
  *device = 0;
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
  *properties = (hipDeviceProp_t){
      .name = "Fake device",
      .gcnArchName = GFX ":sramecc+:xnack-",
      .multiProcessorCount = COMPUTE_UNITS,
      .warpSize = WAVEFRONT,
      .sharedMemPerBlock = 64 << 10,
  };
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device) {
  *value = attribute == hipDeviceAttributePhysicalMultiProcessorCount ? COMPUTE_UNITS : 0;
  return hipSuccess;
}

hipError_t hipMalloc(void **pointer, size_t size) {
  *pointer = malloc(size);
  return *pointer ? hipSuccess : hipErrorOutOfMemory;
}

hipError_t hipMemset(void *pointer, int value, size_t size) {
  memset(pointer, value, size);
  return hipSuccess;
}

hipError_t hipModuleLoad(hipModule_t *module, const char *path) {
  if (access(path, R_OK)) return hipErrorFileNotFound;
  record(path);
  *module = (hipModule_t)&opaque_handle;
  return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t module) { return hipSuccess; }

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
  *function = (hipFunction_t)&opaque_handle;
  return hipSuccess;
}

/* Its header is C++ only, and no argument is read. */
hipError_t hipExtModuleLaunchKernel(void) { return hipSuccess; }
