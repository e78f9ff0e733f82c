#pragma once

#include "run/launch/launch.hpp"
#include "run/launch/rendezvous.hpp"
#include "run/launch/seating.hpp"

namespace cnnbench {

/// Makes the processes of an outer launch the ranks of one cell, as Horovod does. Each supervises
/// its own worker, and rank 0 judges them all.
class JoinedJob {
 public:
  /// Waits for the others, and takes this rank's cores. `machine` is all that its launcher allows
  /// it. `place` is a folder that all see; if it is empty, one is chosen.
  JoinedJob(const OuterLaunch& launch, const Cell& cell, Machine machine, const fs::path& place);

  /// This rank's part of its node.
  const Machine& share() const { return share_; }
  /// Such as `8 ranks on 2 nodes`. Only rank 0 knows.
  const std::string& summary() const { return summary_; }

  /// Whether this rank is allowed other CPUs than another on its node. Only rank 0 knows.
  bool is_bound() const { return is_bound_; }

  /// `cell` has one device for each rank. On rank 0 the run is that of all. On another it is that
  /// rank's own, without a reason if rank 0 has given one.
  Run run(Cell cell, Task task, Watch watch);

 private:
  std::vector<Json> seat_all(const std::vector<Json>& said, Device device);

  const OuterLaunch& launch_;
  Machine share_;
  Seat seat_;
  std::vector<int> gpu_of_rank_;
  std::string summary_;
  bool is_bound_ = false;
  std::optional<Rendezvous> rendezvous_;
};

}  // namespace cnnbench
