#include "run/slurm/queue.hpp"

#include <set>

#include "run/slurm/formats.hpp"
#include "run/slurm/slurm.hpp"
#include "system/placement.hpp"

namespace cnnbench::slurm {
namespace {

/// The first group of each match.
std::vector<std::string> captures_in(const std::string& text, const std::regex& pattern) {
  return {std::sregex_token_iterator(text.begin(), text.end(), pattern, 1), {}};
}

/// From the words of `Nodes=n[1-2] CPU_IDs=0-7 Mem=0 GRES=gpu:a100:2(IDX:0,3),shard:1(0/4)`.
Holding read_holding(const std::vector<std::string>& words) {
  constexpr std::size_t kCutAt = 127;  // by older versions
  static const std::regex kIndices(R"([=,]gpu(?::[^(,]*)?\(IDX:([-,\d]+)\))");
  const std::string cpus = split(words[1], '=').back();
  Holding holding{cpus.size() == kCutAt ? 0 : static_cast<int>(parse_cpus(cpus).size())};
  holding.gpus = parse_cpus(join(captures_in(words[3].substr(0, 1000), kIndices), ","));
  std::ranges::sort(holding.gpus);
  return holding;
}

/// In a list such as `gpu:a100:4(S:0-1),shard:8`.
int count_gres_gpus(const std::string& gres) {
  static const std::regex kGpuCounts(R"((?:^|,)gpu:(?:[^:(,]+:)?(\d+)(?=$|[(,]))");
  int gpus = 0;
  for (const std::string& count : captures_in(gres, kGpuCounts))
    gpus += static_cast<int>(parse_integer(count).value_or(0));
  return gpus;
}

}  // namespace

std::vector<ListedJob> list_jobs(const std::string& id) {
  const std::string separator = fresh_separator();
  const auto fields = split("%A %i %u %U %G %T %r %S %M %N %j", ' ');
  std::vector<std::string> command{"squeue", "--all", "--noheader",
                                   "--format=" + join(fields, separator) + separator,
                                   id.empty() ? "--states=RUNNING,SUSPENDED" : "--states=all"};
  if (!id.empty()) command.push_back("--jobs=" + id);
  std::vector<ListedJob> jobs;
  try {
    for (const auto& row : read_listing(ask(command), separator, fields.size())) {
      const auto uid = parse_integer(row[3]);
      const auto gid = parse_integer(row[4]);
      if (!parse_integer(row[0]) || !uid || !gid)
        throw Error("cannot read what squeue says of job {}", quote(row[1]));
      jobs.push_back({row[0], row[1], row[2], static_cast<unsigned>(*uid),
                      static_cast<unsigned>(*gid), row[5], row[6], row[7], read_elapsed(row[8]),
                      expand_hosts(row[9]), row[10]});
    }
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("Invalid job id") == std::string::npos) throw;
  }
  // Newer versions list all the components of a heterogeneous job, even if asked for one.
  if (id.find('+') != std::string::npos)
    std::erase_if(jobs, [&](const ListedJob& job) { return job.label != id; });
  return jobs;
}

// The names and comments of jobs are printed as they are, and may look like any line.
std::map<std::string, std::map<std::string, Holding>> list_holdings(const std::string& id) {
  std::vector<std::string> command{"scontrol", "--all", "--details", "show", "job"};
  if (!id.empty()) command.push_back(id);
  std::map<std::string, std::map<std::string, Holding>> jobs;
  std::set<std::string> ambiguous;
  std::string job;
  for (const std::string& line : ask(command)) {
    const auto words = split(trim(line), ' ');
    if (line.starts_with("JobId=")) {
      job = split(words[0], '=').back();
      if (!jobs.try_emplace(job).second) ambiguous.insert(job);
    }
    if (words.size() < 4 || !words[0].starts_with("Nodes=") || !words[1].starts_with("CPU_IDs="))
      continue;
    try {
      const Holding holding = read_holding(words);
      for (const std::string& node : expand_hosts(split(words[0], '=').back())) {
        if (!jobs[job].emplace(node, holding).second) ambiguous.insert(job);
      }
    } catch (const Error&) {
      ambiguous.insert(job);
    }
  }
  for (const std::string& doubtful : ambiguous) jobs.erase(doubtful);
  return jobs;
}

std::map<std::string, NodeShape> list_node_shapes() {
  std::vector<std::string> lines;
  try {
    lines = ask({"sinfo", "--all", "--noheader", "--Node", "--format=%N|%n|%c|%X|%Y|%Z|%T|%G"});
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("permission denied") == std::string::npos) throw;
  }
  std::map<std::string, NodeShape> shapes;
  for (const std::string& line : lines) {
    const auto fields = split(line, '|');
    if (fields.size() < 8) continue;
    const auto count = [&](int field) {
      return std::max<int>(1, parse_integer(fields[field]).value_or(1));
    };
    const int cores = count(3) * count(4);
    NodeShape& shape =
        shapes[fields[0]] = {fields[1], cores, count(5), std::max(1, count(2) / cores)};
    shape.responds = !fields[6].ends_with('*');
    shape.gpus = count_gres_gpus(fields[7]);
  }
  return shapes;
}

std::vector<Partition> list_partitions() {
  std::vector<Partition> partitions;
  for (const std::string& line :
       ask({"sinfo", "--noheader", "--exact", "--format=%P|%a|%l|%D|%X|%Y|%G"})) {
    const auto fields = split(line, '|');
    if (fields.size() < 7 || fields[1] != "up") continue;
    const auto count = [&](int field) {
      return static_cast<int>(parse_integer(fields[field]).value_or(0));
    };
    const Partition kind{split(fields[0], '*')[0], fields[0].ends_with('*'),
                         read_elapsed(fields[2]),  count(3),
                         count(4) * count(5),      count_gres_gpus(fields[6])};
    const auto known = std::ranges::find(partitions, kind.name, &Partition::name);
    if (known == partitions.end()) {
      if (kind.nodes > 0) partitions.push_back(kind);
      continue;
    }
    known->nodes += kind.nodes;
    known->cores = std::max(known->cores, kind.cores);
    known->gpus = std::max(known->gpus, kind.gpus);
  }
  return partitions;
}

}  // namespace cnnbench::slurm
