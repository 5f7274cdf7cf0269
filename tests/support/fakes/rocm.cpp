// HIP and ROCm's libraries for two devices, computing on host memory.
// FAKE_FAIL names a function that returns 3, or FAKE_STATUS. FAKE_ABORT names one that aborts,
// and FAKE_IDLE one that succeeds and does nothing. FAKE_LOG is a file for the calls.

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <hipblaslt/hipblaslt.h>
#include <miopen/miopen.h>
#include <rocblas/rocblas.h>
#include <rocfft/rocfft.h>
#include <rocrand/rocrand.h>

#include <complex>
#include <cstring>
#include <fstream>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace {

using Numbers = std::vector<int64_t>;
constexpr size_t kWorkspace = 4096;
const std::string kImage = "\177ELF saxpy";

// Every handle is the address of its own numbers.
std::map<const void*, Numbers> handles;
std::map<const void*, size_t> allocations;
thread_local int device;
bool fft_is_set_up;

bool chosen(const char* variable, const char* function) {
  return getenv(variable) && !strcmp(getenv(variable), function);
}

template <class... Arguments>
int enter(const char* function, Arguments... arguments) {
  if (const char* path = getenv("FAKE_LOG")) {
    std::ofstream log(path, std::ios::app);
    log << function;
    ((log << ' ' << arguments), ...);
    log << '\n';
  }
  if (chosen("FAKE_ABORT", function)) abort();
  if (!chosen("FAKE_FAIL", function)) return 0;
  return getenv("FAKE_STATUS") ? atoi(getenv("FAKE_STATUS")) : 3;
}

// Converts to any library's status.
struct Status {
  int value;
  template <class T> operator T() const { return static_cast<T>(value); }
};
constexpr Status kOk{0};

#define ENTER(...)                                                 \
  if (int bad = enter(__func__, ##__VA_ARGS__)) return Status{bad}; \
  if (chosen("FAKE_IDLE", __func__)) return kOk
#define REQUIRE(condition) \
  if (!(condition)) fprintf(stderr, "%s needs %s\n", __func__, #condition), abort()

template <class Handle>
Status create(Handle* handle, Numbers numbers = {}) {
  *handle = reinterpret_cast<Handle>(new char);
  handles[*handle] = numbers;
  return kOk;
}

Status destroy(const void* handle) {
  REQUIRE(handles.erase(handle));
  return kOk;
}

Numbers& of(const void* handle) { return handles.at(handle); }

bool holds(const void* pointer, size_t bytes) {
  return allocations.count(pointer) && allocations[pointer] >= bytes;
}

// A column-major matrix, perhaps transposed.
struct Matrix {
  const void* data;
  int64_t step;
  bool transposed = false;
  float& at(int64_t row, int64_t column) const {
    int64_t index = transposed ? row * step + column : column * step + row;
    REQUIRE(holds(data, 4 * (index + 1)));
    return ((float*)data)[index];
  }
};

Status gemm(int m, int n, int k, float alpha, Matrix a, Matrix b, float beta, Matrix c, Matrix d) {
  for (int row = 0; row < m; row++)
    for (int column = 0; column < n; column++) {
      double sum = 0;
      for (int i = 0; i < k; i++) sum += a.at(row, i) * b.at(i, column);
      d.at(row, column) = alpha * sum + beta * c.at(row, column);
    }
  return kOk;
}

float& element(const void* data, const void* tensor, int a, int b, int c, int d) {
  Numbers& shape = of(tensor);
  REQUIRE(a < shape[0] && b < shape[1] && c < shape[2] && d < shape[3]);
  return Matrix{data, 0}.at(((a * shape[1] + b) * shape[2] + c) * shape[3] + d, 0);
}

}  // namespace

#define CREATE(status, name, type) status name(type* handle) { ENTER(); return create(handle); }
#define DESTROY(status, name, type) status name(type handle) { ENTER(); return destroy(handle); }

extern "C" {

int fake_alive() { return handles.size() + allocations.size(); }

hipError_t hipGetDeviceCount(int* count) { ENTER(); *count = 2; return kOk; }
hipError_t hipGetDevice(int* index) { ENTER(); *index = device; return kOk; }
hipError_t hipSetDevice(int index) { ENTER(index); device = index; return kOk; }
hipError_t hipDeviceSynchronize() { ENTER(); return kOk; }
hipError_t hipMalloc(void** pointer, size_t size) {
  ENTER(device);
  allocations[*pointer = malloc(size)] = size;
  return kOk;
}
hipError_t hipFree(void* pointer) { ENTER(); REQUIRE(allocations.erase(pointer)); return kOk; }
hipError_t hipMemcpy(void* to, const void* from, size_t size, hipMemcpyKind kind) {
  ENTER();
  REQUIRE(holds(kind == hipMemcpyHostToDevice ? to : from, size));
  memcpy(to, from, size);
  return kOk;
}
hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  ENTER();
  return kImage == (const char*)image ? create(module) : Status{hipErrorInvalidImage};
}
DESTROY(hipError_t, hipModuleUnload, hipModule_t)
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  ENTER(name);
  *function = (hipFunction_t)module;
  return strcmp(name, "saxpy") ? hipErrorNotFound : hipSuccess;
}
hipError_t hipFuncSetCacheConfig(const void* function, hipFuncCache_t config) {
  ENTER(std::map<int, const char*>{{hipFuncCachePreferNone, "none"},
                                   {hipFuncCachePreferShared, "shared"},
                                   {hipFuncCachePreferL1, "l1"},
                                   {hipFuncCachePreferEqual, "equal"}}.at(config));
  REQUIRE(handles.count(function));
  return kOk;
}
hipError_t hipStreamSynchronize(hipStream_t stream) {
  ENTER((size_t)stream);
  return kOk;
}
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gx, unsigned gy, unsigned gz,
                                 unsigned bx, unsigned by, unsigned bz, unsigned shared,
                                 hipStream_t stream, void** parameters, void** extra) {
  ENTER(gx, gy, gz, bx, by, bz, shared, (size_t)stream);
  REQUIRE(handles.count(function) && !extra);
  Matrix x{*(void**)parameters[1], 0}, y{*(void**)parameters[2], 0};
  for (int i = 0; i < *(int*)parameters[3] && i < int(gx * bx); i++)
    y.at(i, 0) += *(float*)parameters[0] * x.at(i, 0);
  return kOk;
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram* program, const char*, const char*, int,
                                 const char**, const char**) {
  ENTER();
  return create(program);
}
hiprtcResult hiprtcDestroyProgram(hiprtcProgram* program) { ENTER(); return destroy(*program); }
hiprtcResult hiprtcCompileProgram(hiprtcProgram, int count, const char** options) {
  ENTER(count, count ? options[0] : "-");
  return kOk;
}
hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram, size_t* size) { *size = 0; return kOk; }
hiprtcResult hiprtcGetCodeSize(hiprtcProgram, size_t* size) { *size = kImage.size(); return kOk; }
hiprtcResult hiprtcGetCode(hiprtcProgram, char* code) { kImage.copy(code, -1); return kOk; }

CREATE(rocblas_status, rocblas_create_handle, rocblas_handle)
DESTROY(rocblas_status, rocblas_destroy_handle, rocblas_handle)
rocblas_status rocblas_sgemm(rocblas_handle handle, rocblas_operation ta, rocblas_operation tb,
                             int m, int n, int k, const float* alpha, const float* a, int lda,
                             const float* b, int ldb, const float* beta, float* c, int ldc) {
  ENTER();
  REQUIRE(handles.count(handle));
  return gemm(m, n, k, *alpha, {a, lda, ta != rocblas_operation_none},
              {b, ldb, tb != rocblas_operation_none}, *beta, {c, ldc}, {c, ldc});
}

using Layout = hipblasLtMatrixLayout_t;
using Preference = hipblasLtMatmulPreference_t;
CREATE(hipblasStatus_t, hipblasLtCreate, hipblasLtHandle_t)
DESTROY(hipblasStatus_t, hipblasLtDestroy, hipblasLtHandle_t)
CREATE(hipblasStatus_t, hipblasLtMatmulPreferenceCreate, Preference)
DESTROY(hipblasStatus_t, hipblasLtMatmulPreferenceDestroy, Preference)
DESTROY(hipblasStatus_t, hipblasLtMatrixLayoutDestroy, Layout)
DESTROY(hipblasStatus_t, hipblasLtMatmulDescDestroy, hipblasLtMatmulDesc_t)
hipblasStatus_t hipblasLtMatrixLayoutCreate(Layout* layout, hipDataType type, uint64_t rows,
                                            uint64_t columns, int64_t step) {
  ENTER();
  REQUIRE(type == HIP_R_32F);
  return create(layout, {(int64_t)rows, (int64_t)columns, step});
}
hipblasStatus_t hipblasLtMatmulDescCreate(hipblasLtMatmulDesc_t* operation,
                                          hipblasComputeType_t compute, hipDataType scale) {
  ENTER();
  REQUIRE(compute == HIPBLAS_COMPUTE_32F && scale == HIP_R_32F);
  return create(operation);
}
hipblasStatus_t hipblasLtMatmulPreferenceSetAttribute(Preference preference,
    hipblasLtMatmulPreferenceAttributes_t attribute, const void* value, size_t size) {
  ENTER();
  REQUIRE(attribute == HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES && size == 8);
  of(preference) = {*(int64_t*)value};
  return kOk;
}
hipblasStatus_t hipblasLtMatmulAlgoGetHeuristic(hipblasLtHandle_t, hipblasLtMatmulDesc_t, Layout a,
    Layout b, Layout, Layout, Preference preference, int, hipblasLtMatmulHeuristicResult_t* results,
    int* count) {
  ENTER();
  REQUIRE(of(a)[1] == of(b)[0]);
  results->algo.data[15] = 7;
  results->workspaceSize = kWorkspace;
  *count = of(preference).at(0) >= (int64_t)kWorkspace;
  return kOk;
}
hipblasStatus_t hipblasLtMatmul(hipblasLtHandle_t, hipblasLtMatmulDesc_t, const void* alpha,
    const void* a, Layout la, const void* b, Layout lb, const void* beta, const void* c, Layout lc,
    void* d, Layout ld, const hipblasLtMatmulAlgo_t* algo, void* space, size_t size, hipStream_t) {
  ENTER();
  REQUIRE(algo->data[15] == 7 && size >= kWorkspace && holds(space, size));
  REQUIRE(of(la)[0] == of(ld)[0] && of(la)[1] == of(lb)[0] && of(lb)[1] == of(ld)[1]);
  return gemm(of(ld)[0], of(ld)[1], of(la)[1], *(float*)alpha, {a, of(la)[2]}, {b, of(lb)[2]},
              *(float*)beta, {c, of(lc)[2]}, {d, of(ld)[2]});
}

using Tensor = miopenTensorDescriptor_t;
using Convolution = miopenConvolutionDescriptor_t;
CREATE(miopenStatus_t, miopenCreate, miopenHandle_t)
DESTROY(miopenStatus_t, miopenDestroy, miopenHandle_t)
CREATE(miopenStatus_t, miopenCreateTensorDescriptor, Tensor)
DESTROY(miopenStatus_t, miopenDestroyTensorDescriptor, Tensor)
CREATE(miopenStatus_t, miopenCreateConvolutionDescriptor, Convolution)
DESTROY(miopenStatus_t, miopenDestroyConvolutionDescriptor, Convolution)
miopenStatus_t miopenSet4dTensorDescriptor(Tensor tensor, miopenDataType_t type, int n, int c,
                                           int h, int w) {
  ENTER();
  REQUIRE(type == miopenFloat);
  of(tensor) = {n, c, h, w};
  return kOk;
}
miopenStatus_t miopenInitConvolutionDescriptor(Convolution operation, miopenConvolutionMode_t mode,
    int pad_h, int pad_w, int stride_h, int stride_w, int dilation_h, int dilation_w) {
  ENTER();
  REQUIRE(mode == miopenConvolution);
  of(operation) = {pad_h, pad_w, stride_h, stride_w, dilation_h, dilation_w};
  return kOk;
}
miopenStatus_t miopenConvolutionForwardGetWorkSpaceSize(miopenHandle_t, Tensor w, Tensor x,
                                                        Convolution, Tensor y, size_t* size) {
  ENTER();
  REQUIRE(of(y)[0] == of(x)[0] && of(y)[1] == of(w)[0]);
  *size = kWorkspace;
  return kOk;
}
miopenStatus_t miopenFindConvolutionForwardAlgorithm(miopenHandle_t, Tensor, const void*, Tensor,
    const void*, Convolution, Tensor, void*, int, int* count, miopenConvAlgoPerf_t* results,
    void* space, size_t size, bool) {
  ENTER();
  REQUIRE(size >= kWorkspace && holds(space, size));
  results->fwd_algo = miopenConvolutionFwdAlgoWinograd;
  *count = 1;
  return kOk;
}
miopenStatus_t miopenConvolutionForward(miopenHandle_t, const void* alpha, Tensor tx, const void* x,
    Tensor tw, const void* w, Convolution operation, miopenConvFwdAlgorithm_t algorithm,
    const void* beta, Tensor ty, void* y, void* space, size_t size) {
  ENTER();
  REQUIRE(algorithm == miopenConvolutionFwdAlgoWinograd && size >= kWorkspace && holds(space, size));
  REQUIRE(*(float*)alpha == 1 && *(float*)beta == 0 && of(operation) == Numbers({0, 0, 1, 1, 1, 1}));
  for (int n = 0; n < of(ty)[0]; n++)
    for (int k = 0; k < of(ty)[1]; k++)
      for (int p = 0; p < of(ty)[2]; p++)
        for (int q = 0; q < of(ty)[3]; q++) {
          double sum = 0;
          for (int c = 0; c < of(tw)[1]; c++)
            for (int r = 0; r < of(tw)[2]; r++)
              for (int s = 0; s < of(tw)[3]; s++)
                sum += element(x, tx, n, c, p + r, q + s) * element(w, tw, k, c, r, s);
          element(y, ty, n, k, p, q) = sum;
        }
  return kOk;
}

rocfft_status rocfft_setup() { ENTER(); fft_is_set_up = true; return kOk; }
CREATE(rocfft_status, rocfft_execution_info_create, rocfft_execution_info)
DESTROY(rocfft_status, rocfft_execution_info_destroy, rocfft_execution_info)
DESTROY(rocfft_status, rocfft_plan_destroy, rocfft_plan)
rocfft_status rocfft_plan_create(rocfft_plan* plan, rocfft_result_placement placement,
    rocfft_transform_type type, rocfft_precision precision, size_t dimensions,
    const size_t* lengths, size_t batch, rocfft_plan_description) {
  ENTER();
  REQUIRE(fft_is_set_up && placement == rocfft_placement_notinplace);
  REQUIRE(precision == rocfft_precision_single && dimensions == 1 && batch == 1);
  return create(plan, {(int64_t)*lengths, type == rocfft_transform_type_complex_forward ? -1 : 1});
}
// Only odd lengths need a workspace, so that both cases are met.
rocfft_status rocfft_plan_get_work_buffer_size(rocfft_plan plan, size_t* size) {
  ENTER();
  *size = of(plan)[0] % 2 * kWorkspace;
  return kOk;
}
rocfft_status rocfft_execution_info_set_work_buffer(rocfft_execution_info info, void* space,
                                                    size_t size) {
  ENTER();
  REQUIRE(size >= kWorkspace && holds(space, size));
  of(info) = {(int64_t)space};
  return kOk;
}
rocfft_status rocfft_execute(rocfft_plan plan, void** in, void** out, rocfft_execution_info info) {
  ENTER();
  int64_t n = of(plan)[0];
  REQUIRE(holds(*in, 8 * n) && holds(*out, 8 * n));
  REQUIRE(n % 2 == 0 || holds((void*)of(info).at(0), kWorkspace));
  auto *from = (std::complex<float>*)*in, *to = (std::complex<float>*)*out;
  for (int k = 0; k < n; k++) {
    to[k] = 0;
    for (int i = 0; i < n; i++)
      to[k] += from[i] * std::polar<float>(1, of(plan)[1] * 2 * M_PI * (i * k % n) / n);
  }
  return kOk;
}

DESTROY(rocrand_status, rocrand_destroy_generator, rocrand_generator)
rocrand_status rocrand_create_generator(rocrand_generator* generator, rocrand_rng_type type) {
  ENTER();
  REQUIRE(type == ROCRAND_RNG_PSEUDO_DEFAULT);
  return create(generator, {0});
}
rocrand_status rocrand_set_seed(rocrand_generator generator, unsigned long long seed) {
  ENTER(seed);
  of(generator) = {(int64_t)seed};
  return kOk;
}
rocrand_status rocrand_generate_uniform(rocrand_generator generator, float* numbers, size_t count) {
  ENTER();
  std::mt19937_64 engine(of(generator)[0]);
  for (size_t i = 0; i < count; i++) Matrix{numbers, 0}.at(i, 0) = engine() * 0x1p-64;
  return kOk;
}

}  // extern "C"
