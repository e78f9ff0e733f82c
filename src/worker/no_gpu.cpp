#include <nlohmann/json.hpp>

#include "worker/workloads/gpu.hpp"

namespace cnnbench {
namespace {

[[noreturn]] void refuse() { throw UnavailableError("a GPU needs cnnbench-worker-cuda"); }

}  // namespace

std::unique_ptr<Trainer> make_gpu_trainer(const Job& /*job*/, const fs::path& /*folder*/) {
  refuse();
}

Json measure_gpu(const Job& /*job*/) { refuse(); }

}  // namespace cnnbench
