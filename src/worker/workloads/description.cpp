#include "worker/workloads/description.hpp"

#include <unistd.h>

#include <map>

#include "base/files.hpp"
#include "base/version.hpp"
#include "engine/plan/cost.hpp"
#include "system/provenance.hpp"

namespace cnnbench {
namespace {

std::string shape_text(const Plan& plan, const Call& call) {
  const auto text = [](const Shape& s) {
    return fmt::format("{}x{}x{}", s.height, s.width, s.channels);
  };
  const Node& node = plan.graph.nodes[call.node];
  if (flops(plan, call) == 0) return call.output == kNoBuffer ? "" : text(plan.shape(call.output));
  return fmt::format("{} to {} by {}x{}", text(plan.graph.input_shape(node)), text(node.output),
                     node.window.rows.kernel, node.window.columns.kernel);
}

}  // namespace

Facts describe_engine(const Plan& plan, const Implementations& implementation) {
  std::map<std::string, std::vector<int>> nodes_by_kernel;
  for (int id = 0; id < std::ssize(plan.calls); ++id) {
    const Call& call = plan.calls[id];
    if (implementation(id) == "own") continue;
    nodes_by_kernel[call.kind() + ": " + implementation(id)].push_back(call.node);
  }
  Facts engine{{"name", "native"},
               {"version", version()},
               {"program", fs::read_symlink("/proc/self/exe").string()},
               {"build", build_description()},
               {"nodes_by_kernel", nodes_by_kernel}};
  engine.update(describe_process(getpid()));
  return engine;
}

ByName<double> seconds_by_kind(const Plan& plan, std::span<const double> seconds) {
  std::map<std::string, double> totals;
  for (std::size_t id = 0; id < seconds.size(); ++id) totals[plan.calls[id].kind()] += seconds[id];
  return {totals.begin(), totals.end()};
}

std::vector<ProfiledOperation> describe_operations(const Plan& plan,
                                                   const Implementations& implementation,
                                                   std::span<const double> seconds) {
  std::vector<ProfiledOperation> list;
  list.reserve(seconds.size());
  double start = 0;
  for (int id = 0; id < std::ssize(seconds); start += seconds[id++]) {
    const Call& call = plan.calls[id];
    list.push_back({.node = call.node,
                    .kind = call.kind(),
                    .shape = shape_text(plan, call),
                    .kernel = implementation(id),
                    .seconds = seconds[id],
                    .flops = flops(plan, call),
                    .bytes = bytes_moved(plan, call),
                    .team = 0,
                    .last_start = start,
                    .last_seconds = seconds[id]});
  }
  return list;
}

Communication describe_communication(const Totals& totals, double waited_seconds,
                                     std::int64_t bytes_per_step, std::uint64_t weights_checksum) {
  return {(waited_seconds + totals.sharing_seconds) / static_cast<double>(totals.steps),
          bytes_per_step, fmt::format("{:016x}", weights_checksum)};
}

}  // namespace cnnbench
