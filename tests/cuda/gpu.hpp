#pragma once

#include "engine/backends/cases.hpp"
#include "engine/backends/gpu/gpu_session.hpp"

namespace cnnbench::testing {

inline bool is_simulated() { return gpu::current_card().name.starts_with("Simulated"); }

inline bool can_compute(Precision precision) {
  return gpu::current_card().capability >= 80 || precision == Precision::kFp32 ||
         precision == Precision::kFp16;
}

inline Outcome gpu_outcome(const Graph& graph, const Recipe& recipe) {
  gpu::GpuSession session(graph, recipe, {.inspect = true});
  session.initialise();
  return step_outcome(session);
}

/// Sets one of the stand-in's variables for its own lifetime.
class Setting {
 public:
  Setting(const char* name, const char* value) : name_(name) { setenv(name, value, 1); }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { unsetenv(name_); }

 private:
  const char* name_;
};

}  // namespace cnnbench::testing
