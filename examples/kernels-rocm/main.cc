#include <cstdio>

#include "saxpy.h"

int main() {
  float x[] = {1, 2, 3, 4}, y[] = {10, 20, 30, 40};
  if (const char* problem = run_saxpy(2, x, y, 4)) {
    std::printf("not launched: %s\n", problem);
  } else {
    std::printf("2x + y = %g %g %g %g\n", y[0], y[1], y[2], y[3]);
  }
}
