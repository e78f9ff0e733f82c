#include <mpi.h>

#include <algorithm>
#include <thread>

#include "base/units.hpp"
#include "engine/collectives/fabric.hpp"

namespace cnnbench {
namespace {

/// MPI's own waits spin, which would time the scheduler wherever nodes share their cores, as
/// virtual ones do. With a core to itself, a rank that yields comes straight back.
void wait_politely(MPI_Request& request, bool may_sleep) {
  constexpr double kSpinning = 10e-6;
  constexpr double kAwake = 1e-3;
  const double start = monotonic_seconds();
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    const double waited = monotonic_seconds() - start;
    if (may_sleep && waited > kAwake) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    } else if (waited > kSpinning) {
      std::this_thread::yield();
    }
  }
}

class MpiFabric final : public Fabric {
 public:
  explicit MpiFabric(std::unique_ptr<Communicator> ranks) : ranks_(std::move(ranks)) {}

  Communicator& ranks() override { return *ranks_; }

  int ranks_in_memory() override {
    MPI_Comm node{};
    int count = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &count);
    MPI_Comm_free(&node);
    return count;
  }

  void allocate(std::int64_t bytes) override {
    sent_.resize(floats(bytes));
    received_.resize(floats(bytes));
  }
  void write_sent(std::int64_t offset, std::span<const float> values) override {
    std::ranges::copy(values, sent_.begin() + floats(offset));
  }
  void read_received(std::int64_t offset, std::span<float> values) override {
    std::copy_n(received_.begin() + floats(offset), values.size(), values.begin());
  }
  void clear_received(std::int64_t bytes) override {
    std::fill_n(received_.begin(), floats(bytes), 0);
  }

  // Blocking and out of place, as OSU's and Intel's benchmarks have it.
  double time_all_reduce(std::int64_t bytes, int times) override {
    const double start = monotonic_seconds();
    for (int time = 0; time < times; ++time)
      MPI_Allreduce(sent_.data(), received_.data(), floats(bytes), MPI_FLOAT, MPI_SUM,
                    MPI_COMM_WORLD);
    return monotonic_seconds() - start;
  }

  double time_round_trips(int partner, std::int64_t bytes, int times) override {
    const double start = monotonic_seconds();
    for (int message = 0; message < 2 * times; ++message) {
      MPI_Request request{};
      if ((message % 2 == 0) == (ranks_->rank() < partner)) {
        MPI_Isend(sent_.data(), floats(bytes), MPI_FLOAT, partner, 0, MPI_COMM_WORLD, &request);
      } else {
        MPI_Irecv(received_.data(), floats(bytes), MPI_FLOAT, partner, 0, MPI_COMM_WORLD, &request);
      }
      wait_politely(request, false);
    }
    return monotonic_seconds() - start;
  }

  void sum(std::span<double> values) override {
    MPI_Request request{};
    MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE,
                   MPI_SUM, MPI_COMM_WORLD, &request);
    wait_politely(request, true);
  }

 private:
  static int floats(std::int64_t bytes) { return static_cast<int>(bytes / 4); }

  std::unique_ptr<Communicator> ranks_;
  std::vector<float> sent_;
  std::vector<float> received_;
};

}  // namespace

std::unique_ptr<Fabric> mpi_fabric(std::unique_ptr<Communicator> ranks) {
  return std::make_unique<MpiFabric>(std::move(ranks));
}

}  // namespace cnnbench
