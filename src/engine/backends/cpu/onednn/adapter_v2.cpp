#include "engine/backends/cpu/onednn/adapter.hpp"
#include "engine/backends/cpu/onednn/formats.hpp"

namespace cnnbench::cpu {
namespace {

constexpr auto kDirect = dnnl::algorithm::convolution_direct;

dnnl::inner_product_forward::primitive_desc dense(const LinearProblem& p, dnnl::prop_kind kind,
                                                  const dnnl::primitive_attr& attributes) {
  return {{kind, p.input, p.weights, p.bias, p.output}, attributes, engine()};
}

dnnl::convolution_forward::primitive_desc convolution(const LinearProblem& p, dnnl::prop_kind kind,
                                                      const dnnl::primitive_attr& attributes) {
  return {
      {kind, kDirect, p.input, p.weights, p.bias, p.output, p.strides, p.pad_before, p.pad_after},
      attributes,
      engine()};
}

/// Backward primitives want a forward one as a hint. It leaves the weights' format open.
template <class Describe>
auto hint(Describe describe, LinearProblem p) {
  p.weights = {p.weights.dims(), p.input.data_type(), dnnl::memory::format_tag::any};
  return describe(p, dnnl::prop_kind::forward_training, {});
}

}  // namespace

dnnl::primitive_desc describe_forward(const LinearProblem& p, dnnl::prop_kind kind,
                                      const dnnl::primitive_attr& attributes) {
  if (p.dense()) return dense(p, kind, attributes);
  return convolution(p, kind, attributes);
}

dnnl::primitive_desc describe_input_gradient(const LinearProblem& p,
                                             const dnnl::primitive_attr& attributes) {
  if (p.dense()) {
    return dnnl::inner_product_backward_data::primitive_desc({p.input, p.weights, p.output},
                                                             attributes, engine(), hint(dense, p));
  }
  return dnnl::convolution_backward_data::primitive_desc(
      {kDirect, p.input, p.weights, p.output, p.strides, p.pad_before, p.pad_after}, attributes,
      engine(), hint(convolution, p));
}

dnnl::primitive_desc describe_weight_gradient(const LinearProblem& p,
                                              const dnnl::primitive_attr& attributes) {
  if (p.dense()) {
    return dnnl::inner_product_backward_weights::primitive_desc(
        {p.input, p.weights, p.output}, attributes, engine(), hint(dense, p));
  }
  return dnnl::convolution_backward_weights::primitive_desc(
      {kDirect, p.input, p.weights, p.output, p.strides, p.pad_before, p.pad_after}, attributes,
      engine(), hint(convolution, p));
}

dnnl::post_ops relu_post_op() {
  dnnl::post_ops operations;
  operations.append_eltwise(1, dnnl::algorithm::eltwise_relu, 0, 0);
  return operations;
}

}  // namespace cnnbench::cpu
