#include "saxpy.h"

extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

const char* run_saxpy(float a, const float* x, float* y, int n) {
  float* both = nullptr;
  size_t size = n * sizeof(float);
  hipError_t error = hipMalloc(&both, 2 * size);
  if (error) return hipGetErrorString(error);
  error = hipMemcpy(both, x, size, hipMemcpyHostToDevice);
  if (!error) error = hipMemcpy(both + n, y, size, hipMemcpyHostToDevice);
  if (!error) {
    saxpy<<<(n + 255) / 256, 256>>>(a, both, both + n, n);
    error = hipGetLastError();
  }
  if (!error) error = hipMemcpy(y, both + n, size, hipMemcpyDeviceToHost);
  (void)hipFree(both);
  return error ? hipGetErrorString(error) : nullptr;
}
