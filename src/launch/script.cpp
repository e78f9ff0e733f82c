#include "launch/script.hpp"

#include <algorithm>

#include "base/process.hpp"
#include "launch/shell.hpp"

namespace cnnbench {
namespace {

/// An empty value means unset.
using Variables = std::vector<std::pair<std::string, std::string>>;

Variables thread_variables(const Job& job) {
  std::vector<std::string> places;
  for (const auto& pool : job.pools) {
    for (const int cpu : pool) places.push_back(fmt::format("{{{}}}", cpu));
  }
  // With places set, OpenMP would start every pool's team on the same cores. Teams that take
  // turns on a core must also sleep, not spin, while they wait.
  const bool one_pool = job.pools.size() == 1;
  return {{"OMP_NUM_THREADS", std::to_string(places.size())},
          {"OMP_PLACES", one_pool ? join(places, ",") : ""},
          {"OMP_PROC_BIND", one_pool ? "close" : ""},
          {"OMP_WAIT_POLICY", ""},
          {"OMP_THREAD_LIMIT", ""},
          {"GOMP_CPU_AFFINITY", ""},
          {"GOMP_SPINCOUNT", one_pool ? "" : "2000"},
          {"KMP_AFFINITY", ""},
          {"KMP_HW_SUBSET", ""},
          {"KMP_BLOCKTIME", one_pool ? "" : "0"}};
}

void set_threads(const Job& job, const Toolchain& toolchain, Script& script) {
  std::string unset = "unset";
  for (const auto& [name, value] : thread_variables(job)) {
    if (value.empty()) {
      unset += " " + name;
    } else {
      script.text += fmt::format("export {}={}\n", name, shell_quote(value));
    }
    for (const auto& [own_name, own_value] : toolchain.env) {
      if (own_name != name || own_value == value) continue;
      script.warnings.push_back(
          fmt::format("cnnbench overrides the toolchain's {}={}", name, own_value));
    }
  }
  script.text += unset + "\n";
}

}  // namespace

Script make_script(const Job& job, const Toolchain& toolchain) {
  Script script{R"sh(#!/bin/bash
# Runs one cell. To repeat it: bash run.sh NEW_EVENTS.jsonl
set -e
cell=$(cd "$(dirname "$0")" && pwd)
events=$(realpath "${1:?name a file for the events}")
)sh",
                {}};
  for (const auto& [name, value] : toolchain.env) {
    script.text += fmt::format("export {}={}\n", name, expanding_word(value, false));
  }
  set_threads(job, toolchain, script);
  const std::string worker = toolchain.worker.empty()
                                 ? shell_quote((install_prefix() / "bin/cnnbench-worker").string())
                                 : expanding_word(toolchain.worker, true);
  script.text += fmt::format("exec -- {} \"$cell/job.json\" \"$events\"\n", worker);
  return script;
}

}  // namespace cnnbench
