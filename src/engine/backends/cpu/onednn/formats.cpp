#include "engine/backends/cpu/onednn/formats.hpp"

#include "engine/backends/cpu/layout.hpp"

namespace cnnbench::cpu {
namespace {

using Tag = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;

Tag tag_of(const Layout& layout, int network_block) {
  if (network_block == kChannelsLast) return Tag::nhwc;
  if (layout.block != network_block) return Tag::nchw;
  return network_block == 16 ? Tag::nChw16c : Tag::nChw8c;
}

dnnl::memory::desc describe_values(const Plan& plan, int buffer, int block, bool flat) {
  const Layout layout = layout_of(plan, buffer, block);
  const Shape& shape = layout.shape;
  if (flat) return {{layout.batch, shape.size()}, value_type(plan), Tag::nc};
  return {{layout.batch, shape.channels, shape.height, shape.width},
          value_type(plan),
          tag_of(layout, block)};
}

bool is_dense(const Plan& plan, int node) { return plan.graph.nodes[node].is("dense"); }

}  // namespace

const dnnl::engine& engine() {
  static const dnnl::engine kEngine(dnnl::engine::kind::cpu, 0);
  return kEngine;
}

Type value_type(const Plan& plan) {
  return plan.recipe.precision == Precision::kBf16 ? Type::bf16 : Type::f32;
}

dnnl::memory::desc describe_weights(const Plan& plan, int node, Type type, Tag tag) {
  const Node& layer = plan.graph.nodes[node];
  dnnl::memory::dims sizes{layer.output.channels, plan.graph.input_shape(layer).channels};
  if (layer.is("depthwise_conv")) sizes = {layer.output.channels, 1, 1};
  if (!is_dense(plan, node)) {
    sizes.insert(sizes.end(), {layer.window.rows.kernel, layer.window.columns.kernel});
  }
  return {sizes, type, tag};
}

dnnl::memory::desc plain_weights(const Plan& plan, int node) {
  const bool grouped = plan.graph.nodes[node].is("depthwise_conv");
  return describe_weights(plan, node, Type::f32,
                          is_dense(plan, node) ? Tag::io
                          : grouped            ? Tag::hwigo
                                               : Tag::hwio);
}

dnnl::memory::desc blocked_weights(const Plan& plan, int node, int side) {
  const Tag tag = side == 16 ? Tag::OIhw16i16o : side == 8 ? Tag::OIhw8i8o : Tag::OIhw4i4o;
  if (!is_dense(plan, node)) return describe_weights(plan, node, Type::f32, tag);
  const Node& layer = plan.graph.nodes[node];
  const std::int64_t inputs = plan.graph.input_shape(layer).channels;
  return dnnl::memory::desc({layer.output.channels, inputs, 1, 1}, Type::f32, tag)
      .reshape({layer.output.channels, inputs});
}

LinearProblem linear_problem(const Plan& plan, int node, int block) {
  const Call& call = plan.linear_call(node);
  const bool dense = is_dense(plan, node);
  LinearProblem problem;
  problem.input = describe_values(plan, call.inputs[0], block, dense);
  problem.output = describe_values(plan, call.output, block, dense);
  problem.weights = describe_weights(plan, node, value_type(plan), Tag::any);
  if (plan.has(node, Role::kBias)) {
    problem.bias = {{plan.shape(call.output).channels}, Type::f32, Tag::a};
  }
  if (!dense) {
    const auto& [rows, columns] = call.window;
    problem.strides = {rows.stride, columns.stride};
    problem.pad_before = {rows.pad_before, columns.pad_before};
    problem.pad_after = {rows.pad_after, columns.pad_after};
  }
  return problem;
}

}  // namespace cnnbench::cpu
