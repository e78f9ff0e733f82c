#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "base/error.hpp"

namespace cnnbench {

enum class DataType { kFloat, kHalf, kBfloat, kDouble, kInt, kChar };

/// An array where the communicator works: on the host for MPI, and on its GPU for NCCL.
struct ArrayView {
  void* data;
  std::int64_t size;
  DataType type;

  std::int64_t bytes() const {
    constexpr std::array kBytes{4, 2, 2, 8, 4, 1};
    return size * kBytes.at(static_cast<int>(type));
  }
  ArrayView part(std::int64_t begin, std::int64_t count) const {
    return {static_cast<char*>(data) + ArrayView{data, begin, type}.bytes(), count, type};
  }
};

/// A rank has waited in vain, which need not be its own fault.
class WaitError : public Error {
 public:
  static constexpr int kUnknownRank = -1;

  WaitError(int rank, const std::string& message) : Error("{}", message), blames(rank) {}

  int blames;
};

/// The ranks of a job. All make the same calls in the same order, one at a time.
class Communicator {
 public:
  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int ranks() const = 0;

  /// These three only start their work, which is in place. A reduction is a sum.
  virtual void start_all_reduce(ArrayView values) = 0;
  virtual void start_reduce(int root, ArrayView values) = 0;
  virtual void start_broadcast(int root, ArrayView values) = 0;
  /// Sends off all that `starts` starts, without waiting for it.
  virtual void group(const std::function<void()>& starts) = 0;
  /// Waits for all that was started.
  virtual void finish() = 0;

  /// Of a few numbers on the host. It waits.
  virtual void sum(std::span<double> values) = 0;
};

/// Whether a rank has threads. Open MPI takes locks if so, which makes small messages slower.
enum class Threading { kSingle, kSerialized };

/// Each worker program links one definition of this. The plain one gives null.
std::unique_ptr<Communicator> start_mpi(Threading threading);

/// Through MPI. Null for a job of one rank.
inline std::unique_ptr<Communicator> join_ranks(int rank, int ranks,
                                                Threading threading = Threading::kSerialized) {
  if (ranks == 1) return nullptr;
  auto joined = start_mpi(threading);
  if (!joined || joined->ranks() != ranks || joined->rank() != rank) {
    throw UnavailableError("the launcher started {} ranks, and the worker's MPI sees {}", ranks,
                           joined ? joined->ranks() : 1);
  }
  return joined;
}

}  // namespace cnnbench
