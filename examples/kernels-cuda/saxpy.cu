#include "saxpy.h"

extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

const char* run_saxpy(float a, const float* x, float* y, int n) {
  float* both = nullptr;
  size_t size = n * sizeof(float);
  cudaError_t error = cudaMalloc(&both, 2 * size);
  if (error) return cudaGetErrorString(error);
  error = cudaMemcpy(both, x, size, cudaMemcpyHostToDevice);
  if (!error) error = cudaMemcpy(both + n, y, size, cudaMemcpyHostToDevice);
  if (!error) {
    saxpy<<<(n + 255) / 256, 256>>>(a, both, both + n, n);
    error = cudaGetLastError();
  }
  if (!error) error = cudaMemcpy(y, both + n, size, cudaMemcpyDeviceToHost);
  (void)cudaFree(both);
  return error ? cudaGetErrorString(error) : nullptr;
}
