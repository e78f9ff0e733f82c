#pragma once

#include "engine/backends/cpu/kernel.hpp"

// Convolutions and dense layers in oneDNN.
namespace cnnbench::cpu {

/// The format to keep a node's weights in. In training it is that of their gradient, so that the
/// update is one pass over flat arrays.
dnnl::memory::desc library_weight_format(const Plan& plan, int node, int block);

/// Any of the three linear kinds of operation.
KernelPointer make_library_linear(Storage& storage, const Call& call, int block);

}  // namespace cnnbench::cpu
