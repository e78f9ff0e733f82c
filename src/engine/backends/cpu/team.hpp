#pragma once

#include <omp.h>

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cnnbench::cpu {

constexpr int kAnyCpu = -2;  ///< for a thread that stays where OpenMP puts it

/// An OpenMP team with a leader thread of its own. Thread `i` is pinned to `cpus[i]` and flushes
/// denormal numbers to zero.
class Team {
 public:
  explicit Team(std::vector<int> cpus);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  int size() const { return static_cast<int>(cpus_.size()); }

  /// Has the leader start `job`. Parallel regions inside it use this team.
  void start(std::function<void()> job);
  /// Waits for the job, and throws what it threw.
  void finish();
  void run(std::function<void()> job);

  /// For the leader to call between kernels. When a library opens a smaller region, OpenMP ends
  /// the surplus threads, and their replacements start on the leader's CPU.
  void pin_new_threads() const;

  /// The CPUs that each thread may use, as the kernel tells that thread.
  std::vector<std::vector<int>> read_affinity();

 private:
  void lead();

  std::vector<int> cpus_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> job_;
  std::exception_ptr failure_;
  bool stopping_ = false;
  std::thread leader_;
};

struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
};

/// Part `part` of [0, count), cut into `parts` nearly equal ranges.
constexpr Range share(std::int64_t count, std::int64_t part, std::int64_t parts) {
  return {count * part / parts, count * (part + 1) / parts};
}

/// The largest such range over the mean.
constexpr double imbalance_of(std::int64_t count, std::int64_t parts) {
  const std::int64_t largest = (count + parts - 1) / parts;
  return static_cast<double>(largest * parts) / static_cast<double>(count);
}

/// Calls `work(range)` on every thread of the current team. The split is static, so that sums are
/// taken in the same order in every run, and each thread returns to the memory it touched first.
template <class Work>
void parallel_ranges(std::int64_t count, Work work) {
#pragma omp parallel
  {
    const Range range = share(count, omp_get_thread_num(), omp_get_num_threads());
    if (range.size() > 0) work(range);
  }
}

template <class Work>
void parallel_for(std::int64_t count, Work work) {
  parallel_ranges(count, [&](Range range) {
    for (std::int64_t i = range.begin; i < range.end; ++i) work(i);
  });
}

}  // namespace cnnbench::cpu
