#pragma once

#include <memory>
#include <span>

namespace cnnbench {

/// The ranks of a data-parallel job. All make the same calls in the same order, one at a time.
class Communicator {
 public:
  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int ranks() const = 0;

  /// These three only start their work. The values must be left alone until `finish` returns.
  virtual void start_sum(std::span<float> values) = 0;
  virtual void start_sum_at(int owner, std::span<float> values) = 0;
  virtual void start_copy_from(int owner, std::span<float> values) = 0;
  /// Moves started work along, without waiting.
  virtual void progress() = 0;
  virtual void finish() = 0;

  virtual void sum(std::span<double> values) = 0;
};

/// Each worker program links one definition of this. The plain one gives null.
std::unique_ptr<Communicator> join_ranks();

}  // namespace cnnbench
