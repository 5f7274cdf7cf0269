// It exports a function of each era whatever its VERSION, so only the version can rule one out.
#include <cufft.h>
#include <math.h>

#include "cuda_common.c"
#define FAILURE CUFFT_EXEC_FAILED
#ifndef VERSION
#define VERSION CUFFT_VERSION
#endif

static int *lengths[64], plans;

cufftResult cufftGetVersion(int *version) { *version = VERSION; return 0; }
cufftResult cufftSetCompatibilityMode(cufftHandle plan, cufftCompatibility mode) { return 0; }
cufftResult cufftResetPlanProperty(cufftHandle plan, cufftProperty property) { return 0; }
cufftResult cufftDestroy(cufftHandle plan) { return release(lengths[plan]); }

cufftResult cufftPlan1d(cufftHandle *plan, int length, cufftType type, int batch) {
  CALL("%d %d %d", length, type, batch);
  assert(type == CUFFT_C2C && batch == 1 && plans < 64);
  *plan = plans++;
  lengths[*plan] = make(sizeof length);
  *lengths[*plan] = length;
  return 0;
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex *from, cufftComplex *to, int direction) {
  CALL("%d", direction);
  cufftComplex *in = ACROSS(from), *out = ACROSS(to);
  int length = *lengths[plan];
  for (int at = 0; at < length; at++) {
    out[at] = (cufftComplex){WRONG, 0};
    for (int i = 0; i < length; i++) {
      double angle = direction * 2 * M_PI * at * i / length;
      out[at].x += in[i].x * cos(angle) - in[i].y * sin(angle);
      out[at].y += in[i].x * sin(angle) + in[i].y * cos(angle);
    }
  }
  return 0;
}
