#pragma once

#include <atomic>

#include "engine/backends/gpu/platform/libraries.hpp"
#include "engine/collectives/communicator.hpp"

namespace cnnbench::gpu {

/// What all ranks must hold to find each other. One of them makes it.
std::string make_rendezvous_id();

/// One GPU's place among those of a job. Collectives run on a stream of their own.
class GpuCommunicator final : public Communicator {
 public:
  /// Returns once all have come. Work that takes over `patience` seconds counts as stuck.
  GpuCommunicator(const std::string& rendezvous_id, int rank, int count, double patience);

  int rank() const override { return rank_; }
  int ranks() const override { return count_; }
  const Stream& stream() const { return stream_; }

  void start_all_reduce(ArrayView values) override;
  void start_reduce(int root, ArrayView values) override;
  void start_broadcast(int root, ArrayView values) override;
  void group(const std::function<void()>& starts) override;
  void finish() override;
  void sum(std::span<double> values) override;

  std::string text_of_first(std::string text);
  /// The bytes that are summed in a second, in a large buffer.
  double measure_bandwidth();

  /// If the collectives before that moment fail or are stuck, aborts them and throws.
  void wait_for(const Timestamp& moment);
  /// An abort waits for every graph that holds a collective, so this must destroy them.
  void before_abort(std::function<void()> release) { release_ = std::move(release); }
  /// From any thread: ends the waiting for a rank that will not come.
  void give_up() { given_up_ = true; }

 private:
  static Handle connect(const std::string& rendezvous_id, int rank, int count);
  /// Empty unless a collective has failed.
  std::string failure() const;

  int rank_;
  int count_;
  double patience_;
  Stream stream_{true};
  Memory small_;
  PinnedMemory staging_;
  std::function<void()> release_ = [] {};
  std::atomic<bool> given_up_ = false;
  Handle communicator_;  ///< to destroy it aborts its work
};

}  // namespace cnnbench::gpu
