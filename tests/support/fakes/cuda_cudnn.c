#include <cudnn.h>

#include "cuda_common.c"
#define FAILURE CUDNN_STATUS_EXECUTION_FAILED
#define WORKSPACE 4096
#define AT(d, i, j, y, x) ((((i) * d->c + (j)) * d->h + (y)) * d->w + (x))

struct cudnnContext { int unused; };
struct cudnnTensorStruct { int n, c, h, w; };
struct cudnnFilterStruct { int k, c, h, w; };
struct cudnnConvolutionStruct { int flipped; cudnnMathType_t math; };

#define LIFE(kind, type)                        \
  cudnnStatus_t cudnnCreate##kind(type *made) { \
    CALL("");                                   \
    *made = make(sizeof **made);                \
    return 0;                                   \
  }                                             \
  cudnnStatus_t cudnnDestroy##kind(type made) { return release(made); }

LIFE(, cudnnHandle_t)
LIFE(TensorDescriptor, cudnnTensorDescriptor_t)
LIFE(FilterDescriptor, cudnnFilterDescriptor_t)
LIFE(ConvolutionDescriptor, cudnnConvolutionDescriptor_t)

cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t tensor, cudnnTensorFormat_t format,
                                         cudnnDataType_t type, int n, int c, int h, int w) {
  CALL("%d %d %d %d", n, c, h, w);
  assert(format == CUDNN_TENSOR_NCHW && type == CUDNN_DATA_FLOAT);
  *tensor = (struct cudnnTensorStruct){n, c, h, w};
  return 0;
}

cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                         cudnnTensorFormat_t format, int k, int c, int h, int w) {
  CALL("%d %d %d %d", k, c, h, w);
  assert(format == CUDNN_TENSOR_NCHW && type == CUDNN_DATA_FLOAT);
  *filter = (struct cudnnFilterStruct){k, c, h, w};
  return 0;
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t convolution, int pad_h,
                                              int pad_w, int u, int v, int dilate_h, int dilate_w,
                                              cudnnConvolutionMode_t mode, cudnnDataType_t type) {
  CALL("%d", mode);
  assert(!pad_h && !pad_w && u * v * dilate_h * dilate_w == 1 && type == CUDNN_DATA_FLOAT);
  convolution->flipped = mode == CUDNN_CONVOLUTION;
  return 0;
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t convolution,
                                          cudnnMathType_t math) {
  CALL("%d", math);
  convolution->math = math;
  return 0;
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(
    cudnnHandle_t handle, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
    cudnnConvolutionDescriptor_t convolution, cudnnTensorDescriptor_t y,
    cudnnConvolutionFwdAlgo_t algorithm, size_t *size) {
  CALL("%d", algorithm);
  *size = WORKSPACE;
  return 0;
}

cudnnStatus_t cudnnConvolutionForward(
    cudnnHandle_t handle, const void *alpha, cudnnTensorDescriptor_t x, const void *at_x,
    cudnnFilterDescriptor_t w, const void *at_w, cudnnConvolutionDescriptor_t convolution,
    cudnnConvolutionFwdAlgo_t algorithm, void *workspace, size_t size, const void *beta,
    cudnnTensorDescriptor_t y, void *at_y) {
  CALL("%d %zu", algorithm, size);
  assert(convolution->math == CUDNN_FMA_MATH);
  if (size < WORKSPACE || x->c != w->c || y->n != x->n || y->c != w->k ||
      y->h != x->h - w->h + 1 || y->w != x->w - w->w + 1)
    return CUDNN_STATUS_BAD_PARAM;
  memset(ACROSS(workspace), 1, WORKSPACE);
  float *pixels = ACROSS(at_x), *weights = ACROSS(at_w), *result = ACROSS(at_y);
  int area = w->h * w->w;
  for (int at = 0; at < y->n * y->c * y->h * y->w; at++) {
    int column = at % y->w, row = at / y->w % y->h, plane = at / y->w / y->h;
    float sum = WRONG;
    for (int c = 0; c < w->c; c++)
      for (int i = 0; i < area; i++)
        sum += pixels[AT(x, plane / y->c, c, row + i / w->w, column + i % w->w)] *
               weights[AT(w, plane % y->c, c, 0, convolution->flipped ? area - 1 - i : i)];
    result[at] = *(const float *)alpha * sum + *(const float *)beta * result[at];
  }
  return 0;
}
