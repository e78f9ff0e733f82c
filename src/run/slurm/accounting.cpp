#include "run/slurm/accounting.hpp"

#include <set>

#include "base/fold.hpp"
#include "run/slurm/formats.hpp"
#include "run/slurm/slurm.hpp"

namespace cnnbench::slurm {
namespace {

/// From a list such as `cpu=8,gres/gpu:a100=2,gres/gpu=2`.
std::optional<double> amount_of_resource(const std::string& list, const std::string& name) {
  for (const std::string& entry : split(list, ',')) {
    if (entry.starts_with(name + "=")) return parse_number(entry.substr(name.size() + 1));
  }
  return {};
}

}  // namespace

std::optional<Accounting> read_accounting(const std::string& id) {
  enum : std::size_t {
    kId,
    kUser,
    kState,
    kStart,
    kEnd,
    kElapsed,
    kCpus,
    kCpuTime,
    kHeld,
    kUsed,
    kNodes,
    kName,
    kFields
  };
  const std::string format =
      "JobID,User,State,Start,End,ElapsedRaw,AllocCPUS,TotalCPU,AllocTRES,TRESUsageInTot,NodeList,"
      "JobName";
  const std::string separator = fresh_separator();
  // A job's CPU time is summed from its steps, so --allocations would show none.
  const auto lines = ask({"sacct", "--noheader", "--noconvert", "--parsable",
                          "--delimiter=" + separator, "--jobs=" + id, "--format=" + format});
  std::optional<Accounting> found;
  std::set<std::string> hosts;
  std::set<std::string> states;
  bool all_recorded = true;
  for (const auto& row : read_listing(lines, separator, kFields)) {
    Accounting& job = found ? *found : found.emplace();
    raise_to<double>(job.peak_gpu_percent, amount_of_resource(row[kUsed], "gres/gpuutil"));
    if (row[kId].find('.') != std::string::npos) continue;  // a step
    if (row[kEnd] == "Unknown") throw Error("sacct has job {} as {}", row[kId], row[kState]);
    job.user = row[kUser];
    job.name = row[kName];
    job.end = std::max(job.end, row[kEnd]);
    states.insert(split(row[kState], ' ')[0]);
    const double hours = parse_number(row[kElapsed]).value_or(0) / 3600;
    if (hours == 0) continue;
    job.start = job.jobs++ == 0 ? row[kStart] : std::min(job.start, row[kStart]);
    for (const std::string& host : expand_hosts(row[kNodes])) hosts.insert(host);
    job.cpu_hours_allocated += hours * parse_number(row[kCpus]).value_or(0);
    // A site that gathers nothing shows 00:00:00.
    const double used = read_elapsed(row[kCpuTime]).value_or(0);
    all_recorded = all_recorded && used > 0;
    add_to<double>(job.cpu_hours_used, used / 3600);
    if (const auto gpus = amount_of_resource(row[kHeld], "gres/gpu"))
      add_to<double>(job.gpu_hours_allocated, *gpus * hours);
  }
  if (!found) return {};
  if (!all_recorded) found->cpu_hours_used.reset();
  found->hosts.assign(hosts.begin(), hosts.end());
  found->states.assign(states.begin(), states.end());
  return found;
}

}  // namespace cnnbench::slurm
