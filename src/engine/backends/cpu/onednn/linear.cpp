#include "engine/backends/cpu/onednn/linear.hpp"

#include <optional>
#include <unordered_map>

#include "base/units.hpp"
#include "engine/backends/cpu/onednn/formats.hpp"

namespace cnnbench::cpu {
namespace {

using dnnl::memory;
using dnnl::query;

// oneDNN's own scratchpad would tie a primitive to one thread, and allocate during a step.
dnnl::primitive_attr attributes(bool relu = false) {
  dnnl::primitive_attr result;
  result.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  if (relu) result.set_post_ops(relu_post_op());
  return result;
}

dnnl::primitive_desc describe(const Plan& plan, const Call& call, const LinearProblem& problem) {
  if (call.pass == Pass::kInputGradient) return describe_input_gradient(problem, attributes());
  if (call.pass == Pass::kWeightGradient) return describe_weight_gradient(problem, attributes());
  return describe_forward(problem,
                          plan.recipe.training() ? dnnl::prop_kind::forward_training
                                                 : dnnl::prop_kind::forward_inference,
                          attributes(call.relu));
}

/// A primitive with its arguments.
class Bound {
 public:
  explicit Bound(const dnnl::primitive_desc_base& descriptor)
      : descriptor_(descriptor), primitive_(descriptor.get()) {
    bind(DNNL_ARG_SCRATCHPAD, nullptr);
  }

  memory::desc format(int argument) const {
    return descriptor_.query_md(query::exec_arg_md, argument);
  }

  void bind(int argument, void* data) {
    arguments_[argument] = memory(format(argument), engine(), data);
  }

  void move(int argument, void* data) const { arguments_.at(argument).set_data_handle(data); }

  std::int64_t bytes(int argument) const {
    constexpr std::int64_t kPage = 4096;
    return round_up(static_cast<std::int64_t>(format(argument).get_size()), kPage);
  }

  void run(const dnnl::stream& stream, std::byte* scratchpad) const {
    move(DNNL_ARG_SCRATCHPAD, scratchpad);
    primitive_.execute(stream, arguments_);
  }

  std::string implementation() const { return descriptor_.impl_info_str(); }

 private:
  dnnl::primitive_desc_base descriptor_;
  dnnl::primitive primitive_;
  std::unordered_map<int, memory> arguments_;
};

class LibraryLinear final : public Kernel {
 public:
  LibraryLinear(Storage& storage, const Call& call, const LinearProblem& problem,
                const memory::desc& stored)
      : main_(describe(storage.plan(), call, problem)) {
    void* input = storage.buffer(call.inputs[0]);
    if (call.pass == Pass::kWeightGradient) {
      main_.bind(DNNL_ARG_SRC, storage.buffer(call.saved_input));
      main_.bind(DNNL_ARG_DIFF_DST, input);
      main_.bind(DNNL_ARG_DIFF_WEIGHTS, storage.gradient(call.node, Role::kWeights));
      return;
    }
    const bool forward = call.pass == Pass::kForward;
    main_.bind(forward ? DNNL_ARG_SRC : DNNL_ARG_DIFF_DST, input);
    main_.bind(forward ? DNNL_ARG_DST : DNNL_ARG_DIFF_SRC, storage.buffer(call.output));
    float* bias = storage.parameter(call.node, Role::kBias);
    if (forward && bias != nullptr) main_.bind(DNNL_ARG_BIAS, bias);
    bind_weights(stored, storage.parameter(call.node, Role::kWeights));
  }

  void run(std::byte* workspace) override {
    if (conversion_) {
      conversion_->move(DNNL_ARG_TO, workspace);
      main_.move(DNNL_ARG_WEIGHTS, workspace);
      workspace += converted_bytes_;
      conversion_->run(stream_, workspace);
    }
    main_.run(stream_, workspace);
    stream_.wait();
  }

  std::int64_t workspace_bytes() const override {
    return converted_bytes_ + std::max(main_.bytes(DNNL_ARG_SCRATCHPAD),
                                       conversion_ ? conversion_->bytes(DNNL_ARG_SCRATCHPAD) : 0);
  }

  std::string implementation() const override { return "onednn " + main_.implementation(); }

 private:
  void bind_weights(const memory::desc& stored, float* weights) {
    main_.bind(DNNL_ARG_WEIGHTS, weights);
    const memory::desc wanted = main_.format(DNNL_ARG_WEIGHTS);
    if (wanted == stored) return;
    conversion_.emplace(
        dnnl::reorder::primitive_desc(engine(), stored, engine(), wanted, attributes()));
    conversion_->bind(DNNL_ARG_FROM, weights);
    conversion_->bind(DNNL_ARG_TO, nullptr);
    converted_bytes_ = main_.bytes(DNNL_ARG_WEIGHTS);
  }

  dnnl::stream stream_{engine()};
  Bound main_;
  std::optional<Bound> conversion_;  ///< of the weights, to this pass's format and precision
  std::int64_t converted_bytes_ = 0;
};

}  // namespace

memory::desc library_weight_format(const Plan& plan, int node, int block) {
  LinearProblem problem = linear_problem(plan, node, block);
  if (!plan.recipe.training()) {
    return describe(plan, plan.linear_call(node), problem).query_md(query::weights_md);
  }
  if (problem.dense()) return plain_weights(plan, node);
  problem.weights = describe_weights(plan, node, memory::data_type::f32, memory::format_tag::any);
  return describe_weight_gradient(problem, attributes()).query_md(query::diff_weights_md);
}

KernelPointer make_library_linear(Storage& storage, const Call& call, int block) {
  const Plan& plan = storage.plan();
  LinearProblem problem = linear_problem(plan, call.node, block);
  const memory::desc& stored = storage.map().formats[plan.parameter(call.node, Role::kWeights)];
  // Reordering a dense layer's weights would take as long as multiplying by them.
  const bool as_stored = call.pass == Pass::kWeightGradient || (problem.dense() && !storage.bf16());
  if (as_stored) problem.weights = stored;
  return std::make_unique<LibraryLinear>(storage, call, problem, stored);
}

}  // namespace cnnbench::cpu
