#pragma once

#include "engine/collectives/communicator.hpp"

namespace cnnbench {

/// The ranks of a probe. Each has a buffer to send from and one to receive in, on the host for MPI
/// and on its GPU for NCCL. Sizes and offsets are in bytes.
class Fabric {
 public:
  Fabric() = default;
  Fabric(const Fabric&) = delete;
  Fabric& operator=(const Fabric&) = delete;
  virtual ~Fabric() = default;

  virtual Communicator& ranks() = 0;
  /// The ranks whose buffers are in the same memory as its own, which all must ask together.
  virtual int ranks_in_memory() { return 1; }
  virtual void allocate(std::int64_t bytes) = 0;
  virtual void write_sent(std::int64_t offset, std::span<const float> values) = 0;
  virtual void read_received(std::int64_t offset, std::span<float> values) = 0;
  virtual void clear_received(std::int64_t bytes) = 0;

  /// These two return the seconds for all `times`. The lower rank of a pair sends first.
  virtual double time_all_reduce(std::int64_t bytes, int times) = 0;
  virtual double time_round_trips(int partner, std::int64_t bytes, int times) = 0;

  /// As `Communicator::sum`, for ranks that may wait long while others are timed.
  virtual void sum(std::span<double> values) = 0;
};

/// Each worker program links one definition of this. Only that of MPI's is ever called.
std::unique_ptr<Fabric> mpi_fabric(std::unique_ptr<Communicator> ranks);

}  // namespace cnnbench
