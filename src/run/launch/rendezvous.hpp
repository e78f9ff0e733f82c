#pragma once

#include <functional>

#include "base/files.hpp"
#include "base/json.hpp"
#include "run/launch/outer_launch.hpp"

namespace cnnbench {

/// Whether it has come true within that time. A stop signal ends the wait.
bool wait_until(const std::function<bool()>& condition, double seconds);

/// Waits for something to hold of each rank after rank 0. Returns the first of which it does not.
std::optional<int> wait_for_ranks(int ranks, const std::function<bool(int)>& holds, double seconds);

/// Brings the processes of an outer launch together in a new folder, since the driver has no MPI.
/// Rank 0 makes the folder, and removes it at the end of this object's life.
class Rendezvous {
 public:
  /// On rank 0, it is given what each rank has said, and returns an answer for each.
  using Answer = std::function<std::vector<Json>(const std::vector<Json>&)>;

  /// All ranks must see `place`. It throws if one has not come in `patience_seconds`.
  Rendezvous(const OuterLaunch& launch, const fs::path& place, double patience_seconds,
             const Json& said, const Answer& answer);

  const fs::path& folder() const { return folder_; }
  const Json& answer() const { return answer_; }

 private:
  void host(const Json& said, const Answer& answer);
  void visit(const Json& said);
  [[noreturn]] void give_up_on(int rank) const;

  const OuterLaunch& launch_;
  fs::path invitation_;
  double patience_seconds_;
  std::optional<TemporaryFolder> owned_;
  fs::path folder_;
  Json answer_;
};

}  // namespace cnnbench
