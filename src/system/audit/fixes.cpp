#include "system/audit/fixes.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "system/placement.hpp"

namespace cnnbench::audit {
namespace {

constexpr auto kAskTheOwner = "# audit it as its owner, who can see its variables and libraries";

}  // namespace

bool Fixes::has(std::initializer_list<const char*> prefixes) const {
  return std::ranges::any_of(prefixes, [&](const char* prefix) {
    const auto next = report_.mapped.lower_bound(prefix);
    return next != report_.mapped.end() && next->starts_with(prefix);
  });
}

bool Fixes::reads(std::string_view variable) const {
  const bool openblas = has({"libopenblas", "libscipy_openblas"});
  const bool mkl = has({"libmkl", "libtorch"});  // PyTorch may hold its own
  if (variable == "OPENBLAS_NUM_THREADS") return openblas;
  if (variable == "MKL_NUM_THREADS") return mkl;
  if (variable == "TF_NUM_INTRAOP_THREADS") return has({"libtensorflow"});
  return has_openmp() || (variable == "OMP_NUM_THREADS" && (openblas || mkl || has({"libblis"})));
}

std::string Fixes::limit_threads(int threads) const {
  std::string line;
  for (const std::string_view name : kThreadLimits) {
    if (reads(name) && name != "OMP_THREAD_LIMIT") line += fmt::format(" {}={}", name, threads);
  }
  return line.empty() ? fmt::format("# have the program start at most {} busy threads", threads)
                      : "export" + line;
}

std::string Fixes::for_quota(int threads) const {
  return fmt::format("{}  # or raise the quota, as by docker run --cpus={}", limit_threads(threads),
                     report_.cores_granted);
}

std::string Fixes::for_affinity(bool pinned_within) const {
  if (!knows_software()) return kAskTheOwner;
  const std::string granted = format_cpus(report_.granted);
  std::vector<std::string> steps;
  std::string binders;
  for (const char* name : {"OMP_PROC_BIND", "OMP_PLACES", "KMP_AFFINITY", "GOMP_CPU_AFFINITY"}) {
    if (has_openmp() && report_.software.group("variables").find(name) != nullptr)
      binders += fmt::format(" {}", name);
  }
  if (!binders.empty()) steps.push_back("unset" + binders);
  if (pinned_within && steps.empty()) {
    const auto names = [&](const char* tool) {
      return report_.command.find(tool) != std::string::npos;
    };
    return names("taskset") || names("numactl")
               ? fmt::format(
                     "taskset -c {} PROGRAM  # in place of the command's own, narrower mask",
                     granted)
               : fmt::format(
                     "# the job narrows its own mask, as by sched_setaffinity: remove that, or "
                     "give each worker its own of CPUs {}",
                     granted);
  }
  const int each = cores_for_each_process(report_.cores_granted);
  if (report_.launchers.contains("mpirun")) {
    // Unbound, MKL still sees that it runs under MPI, and would keep to one thread.
    steps.emplace_back(
        "export OMPI_MCA_hwloc_base_binding_policy=none "
        "PRTE_MCA_hwloc_default_binding_policy=none");
    if (reads("OMP_NUM_THREADS"))
      steps.push_back(limit_threads(each) + (reads("MKL_NUM_THREADS") ? " MKL_DYNAMIC=false" : ""));
  } else if (report_.launchers.contains("srun")) {
    steps.push_back(
        fmt::format("srun --cpus-per-task={} COMMAND", each * report_.slurm_cpus_per_core));
  } else if (steps.empty()) {
    // Of a job that was running already, nobody can say who narrowed the mask.
    steps.push_back(report_.command.empty() && !report_.threads.empty()
                        ? fmt::format("taskset -cpa {} {}  # and for any other busy process",
                                      granted, report_.threads[0].process)
                        : fmt::format("taskset -c {} COMMAND", granted));
  }
  return join(steps, "; ");
}

std::string Fixes::profiler() const {
  return has({"python", "libpython"}) ? "py-spy top -- COMMAND" : "perf record -g COMMAND";
}

std::string Fixes::for_serial() const {
  std::string fix = profiler() + "  # shows the serial part";
  if (report_.busy_processes > 1) return fix;
  if (has({"libtorch"}))
    fix += fmt::format("; if that loads data, use DataLoader(data, num_workers={})",
                       report_.cores_granted);
  if (has({"libtensorflow"}))
    fix += fmt::format("; if that loads data, use map(f, num_parallel_calls={})",
                       report_.cores_granted);
  return fix;
}

std::string Fixes::for_oversubscription() const {
  if (report_.busy_processes > std::ssize(report_.allowed))
    return fmt::format("# run at most {} processes at once", report_.cores_allowed);
  return knows_software() ? limit_threads(cores_for_each_process(report_.cores_allowed))
                          : kAskTheOwner;
}

std::string Fixes::for_shared_cores() const {
  return std::string(has_openmp() ? "export OMP_PLACES=cores OMP_PROC_BIND=spread  # or " : "") +
         "srun --hint=nomultithread COMMAND";
}

}  // namespace cnnbench::audit
