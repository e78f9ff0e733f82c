#include "worker/workloads/probes/probes.hpp"

#include "base/affinity.hpp"
#include "engine/backends/gpu/platform/communicator.hpp"
#include "engine/backends/gpu/queue.hpp"
#include "system/placement.hpp"
#include "worker/workloads/catalogue.hpp"
#include "worker/workloads/gpu/shared_files.hpp"

namespace cnnbench {
namespace {

/// A queue, and arrays of noise on its GPU.
struct NoisyArrays {
  NoisyArrays(Precision precision, std::int64_t each, int count)
      : queue(precision, false), memory(count * each), bytes(each) {
    queue.fill_with_noise(memory.address(), memory.bytes());
  }

  gpu::Address at(int which) const { return memory.address() + which * bytes; }

  gpu::Queue queue;
  gpu::Memory memory;
  std::int64_t bytes;
};

/// By the GPU's own clock.
ProbeWork repeat_on_gpu(const std::shared_ptr<NoisyArrays>& arrays, double amount,
                        const std::function<void(const NoisyArrays&)>& start) {
  return {amount, arrays->bytes, [=](int times) {
            return gpu::time_on(arrays->queue.stream(), [&] {
              for (int count = 0; count < times; ++count) start(*arrays);
            });
          }};
}

ProbeWork prepare_device_copy(const Job& job) {
  const std::int64_t bytes = job.probe_bytes(1024);
  return repeat_on_gpu(std::make_shared<NoisyArrays>(Precision::kFp32, bytes, 2),
                       2.0 * static_cast<double>(bytes), [](const NoisyArrays& arrays) {
                         arrays.queue.stream().start_copy(arrays.at(1), arrays.at(0), arrays.bytes);
                       });
}

ProbeWork prepare_host_copy(const Job& job) {
  const std::int64_t bytes = job.probe_bytes(256);
  return repeat_on_gpu(
      std::make_shared<NoisyArrays>(Precision::kFp32, bytes, 1), static_cast<double>(bytes),
      [host = gpu::pin(bytes), to_host = job.to_host](const NoisyArrays& arrays) {
        void* device = arrays.at(0);
        arrays.queue.stream().start_copy(to_host ? host.get() : device,
                                         to_host ? device : host.get(), arrays.bytes);
      });
}

ProbeWork prepare_gpu_gemm(const Job& job) {
  constexpr int kGrain = 256;
  const Precision precision = job.recipe.precision;
  const int side = static_cast<int>(std::sqrt(job.probe_bytes(256) / 4)) / kGrain * kGrain;
  const std::int64_t bytes = std::int64_t{side} * side * gpu::bytes_of(gpu::element_of(precision));
  ProbeWork work = repeat_on_gpu(std::make_shared<NoisyArrays>(precision, bytes, 3),
                                 2 * std::pow(side, 3), [side](const NoisyArrays& arrays) {
                                   arrays.queue.libraries().multiply(
                                       {arrays.at(0), side, side}, {arrays.at(1), side, side, true},
                                       arrays.at(2));
                                 });
  work.facts = {{"side", side}};
  return work;
}

class GpuFabric final : public Fabric {
 public:
  GpuFabric(const Job& job, const fs::path& folder)
      : ranks_(meet_by_file(folder.parent_path(), job), job.recipe.rank, job.recipe.ranks,
               job.patience_seconds) {}

  Communicator& ranks() override { return ranks_; }

  void allocate(std::int64_t bytes) override {
    sent_ = gpu::Memory(bytes);
    received_ = gpu::Memory(bytes);
    ranks_.stream().clear(sent_);
  }
  void write_sent(std::int64_t offset, std::span<const float> values) override {
    ranks_.stream().copy(sent_.address() + offset, values.data(), 4 * std::ssize(values));
  }
  void read_received(std::int64_t offset, std::span<float> values) override {
    ranks_.stream().copy(values.data(), received_.address() + offset, 4 * std::ssize(values));
  }
  void clear_received(std::int64_t bytes) override {
    ranks_.stream().clear(received_.address(), bytes);
  }

  double time_all_reduce(std::int64_t bytes, int times) override {
    return time(times, [&](int /*count*/) {
      ranks_.start_all_reduce(sent_.address(), received_.address(), bytes / 4);
    });
  }

  double time_round_trips(int partner, std::int64_t bytes, int times) override {
    return time(2 * times, [&](int message) {
      if ((message % 2 == 0) == (ranks_.rank() < partner))
        return ranks_.start_send(partner, sent_.address(), bytes / 4);
      ranks_.start_receive(partner, received_.address(), bytes / 4);
    });
  }

  // The communicator has room for only a few at a time.
  void sum(std::span<double> values) override {
    constexpr std::size_t kMost = 1U << 16U;
    for (std::size_t first = 0; first < values.size(); first += kMost)
      ranks_.sum(values.subspan(first, std::min(kMost, values.size() - first)));
  }

 private:
  double time(int times, const std::function<void(int)>& start) {
    begin_.take(ranks_.stream());
    for (int count = 0; count < times; ++count) start(count);
    end_.take(ranks_.stream());
    ranks_.wait_for(end_);
    return end_.seconds_since(begin_);
  }

  gpu::Memory sent_;
  gpu::Memory received_;
  gpu::Timestamp begin_;
  gpu::Timestamp end_;
  gpu::GpuCommunicator ranks_;  ///< last, so that its work is aborted before the memory is freed
};

}  // namespace

std::unique_ptr<Workload> prepare_gpu_probe(const Job& job, const fs::path& folder) {
  gpu::require_gpus(job.own_gpus(), job.recipe.precision);
  const int id = job.own_gpus().at(0);
  const gpu::Card card = gpu::describe_card(id);
  // Before any memory is pinned, which then lies on the GPU's own NUMA node.
  const std::vector<int> cpus = nearest_cpus(card.bus_id, job.cpus());
  if (!pin_this_thread(cpus))
    throw Error("cannot put a GPU's thread on CPUs {}: {}", format_cpus(cpus), last_system_error());
  gpu::use_gpu(id);
  const Json about{{"name", card.name},
                   {"uuid", card.uuid},
                   {"bus_id", card.bus_id},
                   {"host_cpus", format_cpus(cpus)}};
  Facts device{{"device_name", card.name}, {"gpus", Json::array({about})}};
  for (const gpu::Library& library : {gpu::kRuntime, gpu::kDriver, gpu::kBlas, gpu::kCollectives})
    device.set(library.key, library.version());
  if (job.probe == "memory_bandwidth") return make_probe(prepare_device_copy(job), device);
  if (job.probe == "host_to_device") return make_probe(prepare_host_copy(job), device);
  if (job.probe == "gemm") return make_probe(prepare_gpu_gemm(job), device);
  if (job.probe == "all_reduce")
    return make_all_reduce(std::make_unique<GpuFabric>(job, folder), job.probe_bytes(1024), device);
  if (job.probe == "links")
    return make_links(std::make_unique<GpuFabric>(job, folder), job.probe_bytes(64), device);
  throw UnavailableError("this worker has no probe {} for this device", quote(job.probe));
}

}  // namespace cnnbench
