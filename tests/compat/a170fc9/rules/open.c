#include <dlfcn.h>
#include <stdlib.h>

int main(void) {
  void *library = dlopen(getenv("LIBRARY"), RTLD_NOW);
  int version = 0;
  if (library) ((int (*)(int *))dlsym(library, "cudaRuntimeGetVersion"))(&version);
  return version != 12090;
}
