#include "engine/backends/gpu/platform/cuda/operation_graph.hpp"

namespace cnnbench::gpu {

Descriptor OperationGraph::describe(Slot slot, Dimensions dimensions, cudnnDataType_t type) {
  constexpr std::int64_t kAlignment = 32;
  const auto [n, h, w, c] = dimensions;
  largest_tensor_ = std::max(largest_tensor_, n * h * w * c);
  key_ += fmt::format("{}:{}x{}x{}x{} ", static_cast<int>(slot), n, h, w, c);
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, slot)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, type)
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, {n, c, h, w})
      .set(CUDNN_ATTR_TENSOR_STRIDES, {h * w * c, 1, w * c, c})
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, kAlignment);
}

Descriptor OperationGraph::tensor(Slot slot, Dimensions dimensions, cudnnDataType_t type) {
  slots_.push_back(slot);
  return describe(slot, dimensions, type).finalise();
}

Descriptor OperationGraph::passing(Dimensions dimensions, cudnnDataType_t type) {
  return describe(static_cast<Slot>(next_virtual_++), dimensions, type)
      .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, true)
      .finalise();
}

Descriptor OperationGraph::constant(Slot slot, float value) {
  slots_.push_back(slot);
  constants_[slot] = value;
  return describe(slot, {1, 1, 1, 1}, CUDNN_DATA_FLOAT)
      .set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN, true)
      .finalise();
}

void OperationGraph::add(Descriptor operation, std::string_view settings) {
  operations_.push_back(operation.finalise());
  key_ += fmt::format("{}; ", settings);
}

void OperationGraph::add_pointwise(cudnnPointwiseMode_t mode, const std::vector<Descriptor>& inputs,
                                   const Descriptor& output) {
  Descriptor operation(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
  operation
      .link(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR,
            Descriptor(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
                .set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
                .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
                .finalise())
      .link(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, inputs.at(0))
      .link(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, output);
  if (inputs.size() > 1) operation.link(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, inputs[1]);
  add(operation, fmt::format("pointwise {}", static_cast<int>(mode)));
}

void OperationGraph::execute(const Descriptor& plan, const Bindings& bindings, cudnnHandle_t cudnn,
                             Address workspace) const {
  std::vector<const void*> addresses;
  for (const Slot slot : slots_) {
    const auto constant = constants_.find(slot);
    addresses.push_back(constant != constants_.end() ? &constant->second
                                                     : bindings.at(slot).pointer);
  }
  const Descriptor pack =
      Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
          .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, slots_)
          .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, addresses)
          .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace.pointer)
          .finalise();
  check(cudnnBackendExecute(cudnn, plan.get(), pack.get()), "run " + key_);
}

}  // namespace cnnbench::gpu
