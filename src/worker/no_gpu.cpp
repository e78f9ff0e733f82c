
#include "worker/tasks.hpp"
#include "worker/workloads/catalogue.hpp"

namespace cnnbench {
namespace {

[[noreturn]] void refuse() { throw UnavailableError("a GPU needs cnnbench-worker-cuda"); }

}  // namespace

std::unique_ptr<Workload> prepare_gpu_training(const Job& /*job*/, const fs::path& /*folder*/,
                                               EventWriter& /*events*/) {
  refuse();
}

std::unique_ptr<Workload> prepare_gpu_probe(const Job& /*job*/, const fs::path& /*folder*/) {
  refuse();
}

Event measure_gpu(const Job& /*job*/) { refuse(); }

}  // namespace cnnbench
