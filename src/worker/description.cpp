#include "worker/description.hpp"

#include <unistd.h>

#include <map>
#include <nlohmann/json.hpp>

#include "backend/cpu/isa.hpp"
#include "base/files.hpp"
#include "base/units.hpp"
#include "base/version.hpp"
#include "machine/provenance.hpp"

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

}  // namespace cnnbench
