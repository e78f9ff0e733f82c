#include "run/slurm/slurm.hpp"

#include <unistd.h>

#include <regex>

#include "base/child_process.hpp"
#include "base/fold.hpp"
#include "base/process.hpp"

namespace cnnbench::slurm {
namespace {

std::vector<std::string> lines_from(const std::vector<std::string>& command) {
  const Captured result = capture(command);
  if (result.status != 0) throw Error("{}", result.output);
  return result.output.empty() ? std::vector<std::string>{} : split(result.output, '\n');
}

}  // namespace

std::string submit(const fs::path& script, const std::vector<std::string>& options,
                   const std::vector<std::string>& arguments) {
  std::vector<std::string> command{"sbatch", "--parsable"};
  command.insert(command.end(), options.begin(), options.end());
  command.push_back(script.string());
  command.insert(command.end(), arguments.begin(), arguments.end());
  const Captured result = capture(command);
  const std::string message = join(split(result.output, '\n'), "; ");
  if (result.status != 0 && message.find("MaxSubmit") != std::string::npos)
    throw LimitError("{}", message);
  // Site plug-ins print lines of their own before the id.
  std::string id = split(split(result.output, '\n').back(), ';')[0];
  if (result.status != 0 || !parse_integer(id)) throw Error("{}", message);
  return id;
}

std::set<std::string> queued_jobs() {
  const auto ids =
      lines_from({"squeue", "--noheader", fmt::format("--user={}", ::getuid()), "--format=%F"});
  return {ids.begin(), ids.end()};
}

int most_tasks() {
  std::int64_t most = 1000;
  const std::string config = capture({"scontrol", "show", "config"}).output;
  // Our tasks count from 1, and the highest index allowed is one below the limit.
  if (std::smatch match;
      std::regex_search(config, match, std::regex(R"(MaxArraySize\s*=\s*(\d+))"))) {
    most = parse_integer(match.str(1)).value_or(0) - 1;
  }
  const std::string user = "user=" + environment_variable("USER").value_or("");
  const Captured limits = capture(
      {"sacctmgr", "--noheader", "--parsable2", "show", "association", user, "format=MaxSubmit"});
  for (const std::string& line : split(limits.status == 0 ? limits.output : "", '\n')) {
    if (const auto limit = parse_integer(line))
      most = std::min(most, *limit - std::ssize(queued_jobs()) - 1);
  }
  return static_cast<int>(std::max<std::int64_t>(1, most));
}

std::vector<Node> list_nodes(const std::string& nodelist, const std::string& partition) {
  std::vector<std::string> command{"sinfo", "--noheader", "--Node", "--format=%N|%P|%T|%E"};
  if (!nodelist.empty()) command.push_back("--nodes=" + nodelist);
  if (!partition.empty()) command.push_back("--partition=" + partition);
  std::map<std::string, Node> found;
  if (!nodelist.empty()) {
    for (const std::string& name : lines_from({"scontrol", "show", "hostnames", nodelist}))
      found[name] = {name, "Slurm does not list it", false};
  }
  for (const std::string& line : lines_from(command)) {
    const auto fields = split(line, '|');
    if (fields.size() < 4 || (nodelist.empty() && partition.empty() && !fields[1].ends_with('*')))
      continue;
    const std::string& state = fields[2];
    const bool closed =
        state.ends_with('*') ||
        std::regex_search(state, std::regex("drain|down|fail|maint|future|inval|unknown"));
    found[fields[0]] = {fields[0], closed ? fmt::format("{}: {}", state, fields[3]) : ""};
  }
  return values_in(found);
}

}  // namespace cnnbench::slurm
