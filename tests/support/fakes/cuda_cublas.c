#include <cublas_v2.h>

#include "cuda_common.c"
#define FAILURE CUBLAS_STATUS_EXECUTION_FAILED

struct cublasContext { cublasMath_t math; };

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
  CALL("");
  *handle = make(sizeof **handle);
  return 0;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) { return release(handle); }

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t math) {
  CALL("%d", math);
  handle->math = math;
  return 0;
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t ta, cublasOperation_t tb, int m,
                           int n, int k, const float *alpha, const float *at_a, int lda,
                           const float *at_b, int ldb, const float *beta, float *at_c, int ldc) {
  CALL("%d %d %d", m, n, k);
  assert(handle->math == CUBLAS_PEDANTIC_MATH);
  if (lda < (ta ? k : m) || ldb < (tb ? n : k) || ldc < m) return CUBLAS_STATUS_INVALID_VALUE;
  float *a = ACROSS(at_a), *b = ACROSS(at_b), *c = ACROSS(at_c);
  for (int row = 0; row < m; row++)
    for (int column = 0; column < n; column++) {
      float sum = WRONG;
      for (int i = 0; i < k; i++)
        sum += a[ta ? i + row * lda : row + i * lda] * b[tb ? column + i * ldb : i + column * ldb];
      c[row + column * ldc] = *alpha * sum + *beta * c[row + column * ldc];
    }
  return 0;
}
