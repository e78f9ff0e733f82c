#include <cublas_v2.h>
#include <dnnl.h>

#include "cuda/stand_in/stand_in.hpp"

using namespace stand_in;

struct cublasContext {
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;
  std::int64_t workspace_bytes = 0;
};

void stand_in::multiply(bool transpose_a, bool transpose_b, std::int64_t m, std::int64_t n,
                        std::int64_t k, const float* a, const float* b, float keep, float* c) {
  if (dnnl_sgemm(transpose_a ? 'T' : 'N', transpose_b ? 'T' : 'N', m, n, k, 1, a,
                 transpose_a ? m : k, b, transpose_b ? k : n, keep, c, n) != dnnl_success) {
    throw Fault("a product has impossible sizes");
  }
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  *handle = {stream};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t bytes) {
  *handle = {handle->stream, workspace, static_cast<std::int64_t>(bytes)};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t /*handle*/, cublasMath_t /*mode*/) {
  return CUBLAS_STATUS_SUCCESS;
}

// Columns of `c = a * b` are rows of the product of `b` and `a`.
cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_reading,
                            cublasOperation_t b_reading, int m, int n, int k, const void* alpha,
                            const void* a, cudaDataType type, int a_stride, const void* b,
                            cudaDataType b_type, int b_stride, const void* beta, void* c,
                            cudaDataType c_type, int c_stride, cublasComputeType_t /*compute*/,
                            cublasGemmAlgo_t /*algorithm*/) {
  const bool transpose_a = a_reading == CUBLAS_OP_T;
  const bool transpose_b = b_reading == CUBLAS_OP_T;
  const bool packed =
      a_stride == (transpose_a ? k : m) && b_stride == (transpose_b ? n : k) && c_stride == m;
  if (!packed || b_type != type || c_type != type || *static_cast<const float*>(alpha) != 1 ||
      *static_cast<const float*>(beta) != 0) {
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  const Element element = type == CUDA_R_32F   ? Element::kFloat
                          : type == CUDA_R_16F ? Element::kHalf
                                               : Element::kBfloat;
  enqueue(handle->stream, [=, context = *handle] {
    require_memory(context.workspace, context.workspace_bytes, "cuBLAS's workspace");
    std::vector<float> product(std::int64_t{m} * n);
    multiply(transpose_b, transpose_a, n, m, k, load(b, std::int64_t{k} * n, element).data(),
             load(a, std::int64_t{m} * k, element).data(), 0, product.data());
    store(c, product, element);
  });
  return CUBLAS_STATUS_SUCCESS;
}
