#include <algorithm>

#include "engine/plan/passes.hpp"

namespace cnnbench {
namespace {

bool saves(const Operation& op, int buffer) {
  return op.saved_input == buffer || op.saved_output == buffer;
}

}  // namespace

void recompute_norms(Plan& plan) {
  std::vector<Operation>& operations = plan.operations;
  const auto first_saver = [&](int buffer) {
    return std::ranges::find_if(operations, [&](const Operation& op) { return saves(op, buffer); });
  };
  for (std::size_t id = 0; operations[id].kind != Kind::kLoss; ++id) {
    Operation recomputed = operations[id];
    const int dropped = recomputed.output;
    const auto is_kept = [&](int buffer) { return first_saver(buffer) != operations.end(); };
    if (recomputed.kind != Kind::kNorm || recomputed.activation != Activation::kNone ||
        !is_kept(dropped) || !std::ranges::all_of(recomputed.inputs, is_kept))
      continue;
    recomputed.kind = Kind::kNormRecompute;
    recomputed.output = plan.add_buffer(Shape(plan.shape(dropped)));
    for (auto op = operations.insert(first_saver(dropped), recomputed); op != operations.end();
         ++op) {
      if (op->saved_input == dropped) op->saved_input = recomputed.output;
      if (op->saved_output == dropped) op->saved_output = recomputed.output;
    }
  }
}

}  // namespace cnnbench
