#include <curand.h>

#include "cuda_common.c"
#define FAILURE CURAND_STATUS_LAUNCH_FAILURE

struct curandGenerator_st { int on_host; unsigned long long state; };

curandStatus_t curandCreateGenerator(curandGenerator_t *generator, curandRngType_t type) {
  CALL("%d", type);
  *generator = make(sizeof **generator);
  return 0;
}

curandStatus_t curandCreateGeneratorHost(curandGenerator_t *generator, curandRngType_t type) {
  CALL("%d", type);
  *generator = make(sizeof **generator);
  (*generator)->on_host = 1;
  return 0;
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator) { return release(generator); }

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator,
                                                  unsigned long long seed) {
  CALL("%llu", seed);
  generator->state = seed;
  return 0;
}

curandStatus_t curandGenerateUniform(curandGenerator_t generator, float *to, size_t count) {
  CALL("%zu", count);
  float *numbers = generator->on_host ? to : ACROSS(to), range = WRONG ? 0.5 : 1;
  for (size_t i = 0; i < count; i++) {
    generator->state = generator->state * 6364136223846793005u + 1442695040888963407u;
    numbers[i] = range * ((generator->state >> 40) + 1) / (1 << 24);
  }
  return 0;
}
