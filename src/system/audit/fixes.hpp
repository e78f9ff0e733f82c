#pragma once

#include "system/audit/report.hpp"

namespace cnnbench::audit {

/// What to do about each finding. It names a variable or a framework's setting only if the job has
/// loaded a library that reads it. Where no setting is known to help, it says how to look further.
class Fixes {
 public:
  explicit Fixes(const Report& report) : report_(report) {}

  /// Whether the job's variables and libraries could be read.
  bool knows_software() const { return !report_.software.empty(); }
  /// Whether a library of the job takes its number of threads from this variable.
  bool reads(std::string_view variable) const;

  std::string for_quota(int threads) const;
  /// `pinned_within` if the working threads have fewer cores than the job started with.
  std::string for_affinity(bool pinned_within) const;
  std::string for_serial() const;
  std::string for_oversubscription() const;
  std::string for_shared_cores() const;

 private:
  bool has(std::initializer_list<const char*> prefixes) const;
  bool has_openmp() const { return has({"libgomp", "libomp", "libiomp", "libnvomp"}); }
  /// Such as `export OMP_NUM_THREADS=4`, or else a comment.
  std::string limit_threads(int threads) const;
  std::string profiler() const;
  int cores_for_each_process(int cores) const {
    return std::max(1, cores / std::max(1, report_.busy_processes));
  }

  const Report& report_;
};

inline constexpr std::array kThreadLimits{"OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "MKL_NUM_THREADS",
                                          "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS"};

}  // namespace cnnbench::audit
