#include "base/affinity.hpp"
#include "base/random.hpp"
#include "engine/backends/cpu/arena.hpp"
#include "engine/backends/cpu/isa.hpp"
#include "engine/backends/cpu/sequence/matmul.hpp"
#include "engine/backends/cpu/simd/peaks.hpp"
#include "system/limits.hpp"
#include "worker/workloads/catalogue.hpp"
#include "worker/workloads/probes/probes.hpp"

namespace cnnbench {
namespace {

void require_room(double bytes, double free = available_memory()) {
  if (bytes <= free) return;
  throw OutOfMemoryError("the probe needs {} on this node, and {} are free; lower probe_mb",
                         format_bytes(bytes), format_bytes(free));
}

/// Work that a team of threads does. They first touch its memory, which puts it on their NUMA node.
class TeamWork {
 public:
  explicit TeamWork(const Job& job) : team_(job.cpus()) {}
  TeamWork(const TeamWork&) = delete;
  TeamWork& operator=(const TeamWork&) = delete;
  virtual ~TeamWork() = default;

  static ProbeWork as_probe(const std::shared_ptr<TeamWork>& work, double amount,
                            std::int64_t bytes) {
    return {amount, bytes, [work](int times) { return work->time(times); },
            [work] { work->check(); }, [work] { return work->team_.read_affinity(); }};
  }

 protected:
  virtual void run_once() = 0;
  virtual void check() const = 0;

  double time(int times) {
    double seconds = 0;
    team_.run([&] {
      const double start = monotonic_seconds();
      for (int count = 0; count < times; ++count) run_once();
      seconds = monotonic_seconds() - start;
    });
    return seconds;
  }

  cpu::Team team_;
};

class Triad final : public TeamWork {
 public:
  Triad(const Job& job, std::int64_t bytes)
      : TeamWork(job), count_(bytes / 4), arena_(3 * (bytes + kGap)) {
    team_.run([&] {
      on_shares([&](cpu::Range own) {
        for (int which = 0; which < 3; ++which)
          std::fill_n(array(which) + own.begin, own.size(), which);
      });
    });
  }

 private:
  /// Or the three arrays would fall into the same sets of the caches.
  static constexpr std::int64_t kGap = 4096 * 33 + 1024;

  float* array(int which) const { return arena_.at<float>(which * (4 * count_ + kGap)); }

  void on_shares(const std::function<void(cpu::Range)>& work) const {
    cpu::on_each_thread([&](int thread) {
      const cpu::Range lines = cpu::share(count_ / 16, thread, team_.size());
      work({16 * lines.begin, 16 * lines.end});
    });
  }

  void run_once() override {
    on_shares([&](cpu::Range own) {
      cpu::simd::stream_triad(array(0) + own.begin, array(1) + own.begin, array(2) + own.begin,
                              own.size());
    });
  }

  void check() const override {
    if (const auto right = std::count(array(0), array(0) + count_, 7.0F); right != count_)
      throw Error("{} of the triad's {} results are wrong", count_ - right, count_);
  }

  std::int64_t count_;
  cpu::Arena arena_;
};

class SquareProduct final : public TeamWork {
 public:
  /// The probe is of the hardware, so it takes the faster of our kernel and oneDNN's.
  SquareProduct(const Job& job, std::int64_t side)
      : TeamWork(job),
        side_(side),
        bf16_(job.recipe.precision == Precision::kBf16),
        arena_(12 * side * side) {
    team_.run([&] {
      cpu::parallel_for(side * side, [&](std::int64_t i) {
        for (int which = 0; which < 3; ++which) matrix(which).values.set(i, uniform(which, i));
      });
    });
    use(cpu::make_library_matmul);
    if (!cpu::uses_own_products(job.recipe)) return;
    const double of_library = least_seconds();
    use(cpu::make_packed_matmul);
    if (least_seconds() > of_library) use(cpu::make_library_matmul);
  }

  std::string kernel() const { return product_->implementation(); }

 private:
  cpu::simd::Matrix matrix(int which) const {
    return {{arena_.at(4 * which * side_ * side_), bf16_ && which < 2}, side_, side_};
  }

  void use(decltype(&cpu::make_library_matmul) make) {
    team_.run([&] {
      product_ =
          make({.rows = side_, .columns = side_, .depth = side_, .accumulates = true}, bf16_);
    });
    workspace_.emplace(product_->workspace_bytes());
  }

  double least_seconds() { return std::min({time(1), time(1), time(1), time(1)}); }

  void run_once() override {
    product_->run({matrix(0)}, {matrix(1)}, {matrix(2)}, workspace_->at());
  }

  /// One element of every row and every column.
  void check() const override {
    for (std::int64_t row = 0; row < side_; ++row) {
      double sum = 0;
      for (std::int64_t k = 0; k < side_; ++k)
        sum +=
            double{matrix(0).values.get(row * side_ + k)} * matrix(1).values.get(k * side_ + row);
      const float given = matrix(2).values.get(row * side_ + row);
      if (!(std::abs(given - sum) < 1e-4 * std::sqrt(side_)))
        throw Error("row {} of the product has {} in place of {:.7}", row, given, sum);
    }
  }

  std::int64_t side_;
  bool bf16_;
  cpu::Arena arena_;
  std::unique_ptr<cpu::Matmul> product_;
  std::optional<cpu::Arena> workspace_;
};

// STREAM's rule is that each array be four times the caches, and it counts no reads for a store.
ProbeWork prepare_triad(const Job& job) {
  const std::int64_t bytes =
      job.probe_bytes(std::max<std::int64_t>(512, 32 * std::ssize(job.cpus())));
  require_room(3.0 * static_cast<double>(bytes));
  return TeamWork::as_probe(std::make_shared<Triad>(job, bytes), 3.0 * static_cast<double>(bytes),
                            bytes);
}

ProbeWork prepare_gemm(const Job& job) {
  constexpr std::int64_t kGrain = 192;  // which every kernel's tiles divide
  cpu::require_precision(job.recipe.precision);
  const std::size_t threads = job.cpus().size();
  const std::int64_t floats = job.probe_bytes(threads <= 4 ? 36 : threads <= 32 ? 144 : 576) / 4;
  const std::int64_t side = static_cast<std::int64_t>(std::sqrt(floats)) / kGrain * kGrain;
  require_room(5.0 * 4 * static_cast<double>(side * side));
  const auto product = std::make_shared<SquareProduct>(job, side);
  ProbeWork work = TeamWork::as_probe(product, 2 * std::pow(side, 3), 4 * side * side);
  work.facts = {{"product", product->kernel()}, {"side", side}, {"onednn", cpu::onednn_version()}};
  return work;
}

}  // namespace

std::unique_ptr<Workload> prepare_cpu_probe(const Job& job) {
  const Facts device{{"instruction_set", cpu::effective_isa().name}};
  if (job.probe == "memory_bandwidth") return make_probe(prepare_triad(job), device);
  if (job.probe == "gemm") return make_probe(prepare_gemm(job), device);
  const bool of_pairs = job.probe == "links";
  if ((!of_pairs && job.probe != "all_reduce") || job.recipe.ranks == 1)
    throw UnavailableError("this worker has no probe {} for this device", quote(job.probe));
  if (!pin_this_thread(job.cpus()))
    throw Error("cannot keep to the cell's CPUs: {}", last_system_error());
  const std::int64_t bytes = job.probe_bytes(of_pairs ? 4 : 1024);
  const double free = available_memory();  // before any rank takes its part
  auto fabric = mpi_fabric(join_ranks(job.recipe.rank, job.recipe.ranks, Threading::kSingle));
  // MPI may take a third buffer of its own.
  require_room(3.0 * static_cast<double>(bytes) * fabric->ranks_in_memory(), free);
  return (of_pairs ? make_links : make_all_reduce)(std::move(fabric), bytes, {});
}

}  // namespace cnnbench
