#include <algorithm>

#include "engine/plan/passes.hpp"

namespace cnnbench {
namespace {

bool saves(const Operation& op, int buffer) {
  return op.saved_input == buffer || op.saved_output == buffer;
}

}  // namespace

void replay_norms(Plan& plan) {
  std::vector<Operation>& operations = plan.operations;
  const auto first_saver = [&](int buffer) {
    return std::ranges::find_if(operations, [&](const Operation& op) { return saves(op, buffer); });
  };
  for (std::size_t id = 0; operations[id].kind != Kind::kLoss; ++id) {
    Operation replay = operations[id];
    const int dropped = replay.output;
    const auto is_kept = [&](int buffer) { return first_saver(buffer) != operations.end(); };
    if (replay.kind != Kind::kNorm || replay.curve != Curve::kNone || !is_kept(dropped) ||
        !std::ranges::all_of(replay.inputs, is_kept))
      continue;
    replay.kind = Kind::kNormReplay;
    replay.output = plan.add_buffer(Shape(plan.shape(dropped)));
    for (auto op = operations.insert(first_saver(dropped), replay); op != operations.end(); ++op) {
      if (op->saved_input == dropped) op->saved_input = replay.output;
      if (op->saved_output == dropped) op->saved_output = replay.output;
    }
  }
}

}  // namespace cnnbench
