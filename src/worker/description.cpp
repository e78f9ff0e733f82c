#include "worker/description.hpp"

#include <unistd.h>

#include <map>
#include <nlohmann/json.hpp>

#include "backend/cpu/isa.hpp"
#include "base/files.hpp"
#include "base/units.hpp"
#include "base/version.hpp"
#include "machine/provenance.hpp"
#include "plan/cost.hpp"

namespace cnnbench {
namespace {

/// The kind of an operation as users know it, such as `conv_weight_gradient`.
std::string kind_name(const Plan& plan, const Operation& op) {
  constexpr std::string_view kLinear = "linear";
  std::string name = name_of(op.kind);
  if (name.starts_with(kLinear))
    name.replace(0, kLinear.size(), name_of(plan.graph.nodes[op.node].op));
  return name;
}

std::string shape_text(const Plan& plan, const Operation& op) {
  const auto text = [](const Shape& s) {
    return fmt::format("{}x{}x{}", s.height, s.width, s.channels);
  };
  const Node& node = plan.graph.nodes[op.node];
  if (flops(plan, op) == 0) return op.output == kNoBuffer ? "" : text(plan.shape(op.output));
  return fmt::format("{} to {} by {}x{}", text(plan.graph.input_shape(node)), text(node.output),
                     node.window.rows.kernel, node.window.columns.kernel);
}

}  // namespace

Json describe_engine(const cpu::CpuSession& session) {
  const Plan& plan = session.plan();
  std::map<std::string, std::vector<int>> nodes_by_kernel;
  for (int id = 0; id < std::ssize(plan.operations); ++id) {
    const Operation& op = plan.operations[id];
    const std::string implementation = session.kernel(id).implementation();
    if (implementation == "own") continue;
    nodes_by_kernel[kind_name(plan, op) + ": " + implementation].push_back(op.node);
  }
  const int block = session.block();
  Json engine{{"name", "native"},
              {"version", version()},
              {"program", fs::read_symlink("/proc/self/exe").string()},
              {"build", build_description()},
              {"onednn", cpu::onednn_version()},
              {"instruction_set", cpu::effective_isa().name},
              {"vector_target", cpu::vector_target()},
              {"layout", block == cpu::kChannelsLast ? "NHWC" : fmt::format("nChw{}c", block)},
              {"flushes_denormals", true},
              {"planned_memory_mb", std::round(session.planned_bytes() / kMebibyte)},
              {"nodes_by_kernel", nodes_by_kernel}};
  engine.update(describe_process(getpid()));
  return engine;
}

Profile::Profile(const cpu::CpuSession& session)
    : session_(session), seconds_(session.timings().size()) {}

void Profile::add_step() {
  for (std::size_t id = 0; id < seconds_.size(); ++id)
    seconds_[id] += session_.timings()[id].seconds;
  ++steps_;
}

Json Profile::seconds_by_kind() const {
  std::map<std::string, double> seconds;
  for (std::size_t id = 0; id < seconds_.size(); ++id) {
    seconds[kind_name(session_.plan(), session_.plan().operations[id])] += seconds_[id] / steps_;
  }
  return seconds;
}

Json Profile::operations() const {
  const Plan& plan = session_.plan();
  const double origin = std::ranges::min(session_.timings(), {}, &cpu::Timing::start).start;
  Json list = Json::array();
  for (int id = 0; id < std::ssize(seconds_); ++id) {
    const Operation& op = plan.operations[id];
    const cpu::Timing& last = session_.timings()[id];
    list.push_back({{"node", op.node},
                    {"kind", kind_name(plan, op)},
                    {"shape", shape_text(plan, op)},
                    {"kernel", session_.kernel(id).implementation()},
                    {"seconds", seconds_[id] / steps_},
                    {"flops", flops(plan, op)},
                    {"bytes", bytes_moved(plan, op)},
                    {"team", last.team},
                    {"last_start", last.start - origin},
                    {"last_seconds", last.seconds}});
  }
  return list;
}

}  // namespace cnnbench
