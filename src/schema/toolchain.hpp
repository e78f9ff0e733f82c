#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "schema/recipe.hpp"
#include "schema/record.hpp"

namespace cnnbench {

enum class Engine { kNative, kPyTorch, kTensorFlow, kJax, kCommand };
inline Names names_of(Engine) {
  return {"engine", {"native", "pytorch", "tensorflow", "jax", "command"}};
}

enum class ContainerRuntime { kApptainer, kDocker, kEnroot, kPyxis };

inline Names names_of(ContainerRuntime) {
  return {"container runtime", {"apptainer", "docker", "enroot", "pyxis"}};
}

/// The software that runs a cell.
struct Toolchain {
  std::string name = "native";
  Engine engine = Engine::kNative;
  std::vector<std::string> modulepath{};  ///< the first has precedence
  std::vector<std::string> modules{};
  std::string container{};
  ContainerRuntime container_runtime = ContainerRuntime::kApptainer;
  std::string conda{};
  std::string venv{};
  std::vector<std::pair<std::string, std::string>> env{};
  std::vector<std::string> setup{};
  std::string mpi{};  ///< for `srun --mpi`; empty to let the worker's MPI decide
  std::string worker{};
  std::string command{};
  std::string pattern{};
  bool compile = false;  ///< `torch.compile`, or XLA in TensorFlow
  bool inherits_threads = false;
  std::optional<Kernels> kernels{};  ///< already applied to the cell's recipe
  int position = 0;                  ///< among the matrix's toolchains
  std::string where{};               ///< in the matrix

  CNNBENCH_RECORD(engine, modulepath, modules, container, container_runtime, conda, venv, env,
                  setup, mpi, worker, command, pattern, compile, inherits_threads)
};

/// All that decides what runs, under the keys of a matrix.
Json toolchain_to_json(const Toolchain& toolchain);

}  // namespace cnnbench
