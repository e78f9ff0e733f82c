#pragma once

#include <atomic>
#include <span>

#include "engine/backends/gpu/platform/libraries.hpp"

namespace cnnbench::gpu {

enum class DataType { kFloat, kHalf, kBfloat, kDouble, kInt, kChar };

/// What all ranks must hold to find each other. One of them makes it.
std::string make_rendezvous_id();

/// One GPU's place among those of a job. Collectives run on a stream of their own.
class GpuCommunicator {
 public:
  /// Returns once all have come. Work that takes over `patience` seconds counts as stuck.
  GpuCommunicator(const std::string& rendezvous_id, int rank, int count, double patience);

  int rank() const { return rank_; }
  int count() const { return count_; }
  const Stream& stream() const { return stream_; }

  // These only start their work, which is in place.
  void sum(Address values, std::int64_t size, DataType type) const;
  void sum_at(int owner, Address values, std::int64_t size, DataType type) const;
  void copy_from(int owner, Address values, std::int64_t size, DataType type) const;
  /// Sends the collectives that `work` starts as one.
  static void together(const std::function<void()>& work);

  // These wait.
  void sum(std::span<double> values);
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
  void finish();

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
