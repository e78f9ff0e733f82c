#pragma once

#include <dnnl.hpp>

#include "engine/backends/cpu/onednn/adapter.hpp"
#include "engine/plan/plan.hpp"

namespace cnnbench::cpu {

const dnnl::engine& engine();

dnnl::memory::data_type value_type(const Plan& plan);

/// A node's weights in oneDNN's terms.
dnnl::memory::desc describe_weights(const Plan& plan, int node, dnnl::memory::data_type type,
                                    dnnl::memory::format_tag tag);

/// The same in fp32 and in the graph's order.
dnnl::memory::desc plain_weights(const Plan& plan, int node);

/// The same in square blocks with this side, by output, input and tap.
dnnl::memory::desc blocked_weights(const Plan& plan, int node, int side);

/// A node's problem on activations with this block. oneDNN may choose the weights' format.
LinearProblem linear_problem(const Plan& plan, int node, int block);

}  // namespace cnnbench::cpu
