#pragma once

#include <atomic>
#include <optional>

#include "engine/backends/gpu/platform/libraries.hpp"
#include "engine/collectives/communicator.hpp"

namespace cnnbench::gpu {

/// What all ranks must hold to find each other. One of them makes it.
std::string make_rendezvous_id();

/// One GPU's place among those of a job. Collectives run on a stream of their own.
class GpuCommunicator final : public Communicator {
 public:
  /// The part of some work that waits for no other rank, and the seconds in which it must end.
  struct OwnWork {
    const Timestamp& done;
    double limit;
  };

  /// Returns once all have come. That, or work, counts as stuck after `patience` seconds. Any
  /// thread may set `given_up`, to end the waiting for a rank that will not come.
  GpuCommunicator(const std::string& rendezvous_id, int rank, int count, double patience,
                  const std::atomic<bool>* given_up = nullptr);

  int rank() const override { return rank_; }
  int ranks() const override { return count_; }
  const Stream& stream() const { return stream_; }

  void start_all_reduce(ArrayView values) override;
  void start_reduce(int root, ArrayView values) override;
  void start_broadcast(int root, ArrayView values) override;
  void group(const std::function<void()>& starts) override;
  void finish() override;
  void sum(std::span<double> values) override;

  /// For probes, in floats. They too only start their work.
  void start_all_reduce(Address from, Address to, std::int64_t count);
  void start_send(int partner, Address from, std::int64_t count);
  void start_receive(int partner, Address to, std::int64_t count);

  std::string text_of_first(std::string text);
  /// The bytes that are summed in a second, in a large buffer.
  double measure_bandwidth();

  /// If the collectives before that moment fail or are stuck, aborts them and throws.
  void wait_for(const Timestamp& moment, const std::optional<OwnWork>& own = {});
  /// An abort waits for every graph that holds a collective, so this must destroy them.
  void before_abort(std::function<void()> release) { release_ = std::move(release); }

 private:
  static Handle connect(const std::string& rendezvous_id, int rank, int count);
  Handle connect_in_time(const std::string& rendezvous_id) const;
  /// Empty while there is hope.
  std::string reason_to_give_up(double waited) const;

  /// Empty unless a collective has failed.
  std::string failure() const;

  int rank_;
  int count_;
  double patience_;
  const std::atomic<bool>* given_up_;
  Stream stream_{true};
  Memory small_;
  PinnedMemory staging_;
  std::function<void()> release_ = [] {};
  Handle communicator_;  ///< to destroy it aborts its work
};

}  // namespace cnnbench::gpu
