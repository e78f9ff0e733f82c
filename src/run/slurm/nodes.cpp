#include "run/slurm/nodes.hpp"

#include <regex>

#include "base/fold.hpp"
#include "run/slurm/slurm.hpp"

namespace cnnbench::slurm {
namespace {

std::vector<std::string> host_names(const std::string& list) {
  return ask({"scontrol", "show", "hostnames", list});
}

/// Each by the names of its fields, such as `Nodes` and `Flags`.
std::vector<std::map<std::string, std::string>> list_reservations(const std::string& clusters) {
  return each(ask({"scontrol", "--oneliner", "show", "reservation"}, clusters),
              [](const std::string& line) {
                std::map<std::string, std::string> fields;
                for (const std::string& word : split(line, ' '))
                  fields.emplace(split(word, '=').front(), split(word, '=').back());
                return fields;
              });
}

}  // namespace

std::vector<Node> list_nodes(SlurmOptions options) {
  const std::string& partition = options["partition"];
  const std::string& reservation = options["reservation"];
  std::string& list = options["nodelist"];
  // New and repaired nodes are tested while they are reserved for maintenance.
  std::map<std::string, std::string> maintenance;
  for (auto& fields : list_reservations(options["clusters"])) {
    if (!reservation.empty() && fields["ReservationName"] == reservation && list.empty())
      list = fields["Nodes"];
    if (fields["State"] != "ACTIVE" || fields["Flags"].find("MAINT") == std::string::npos) continue;
    for (const std::string& name : host_names(fields["Nodes"]))
      maintenance.emplace(name, fields["ReservationName"]);
  }

  std::map<std::string, Node> found;
  std::vector<std::string> command{"sinfo", "--noheader", "--Node", "--format=%N|%P|%a|%T|%E"};
  command.push_back(partition.empty() ? "--all" : "--partition=" + partition);
  if (!list.empty()) {
    command.push_back("--nodes=" + list);
    for (const std::string& name : host_names(list))
      found[name] = {name, "Slurm does not list it", false};
  }
  const std::regex closed(R"(drain|down|fail|future|inval|unknown|\*$)");
  std::map<std::string, int> merits;
  for (const std::string& line : ask(command, options["clusters"])) {
    const auto fields = split(line, '|');
    if (fields.size() < 5) continue;
    const std::string& name = fields[0];
    const bool is_default = fields[1].ends_with('*');
    if (list.empty() && partition.empty() && !is_default) continue;
    // Of a node's partitions, one that is up, and of those the default.
    const int merit = 1 + (fields[2] == "up" ? 2 : 0) + (is_default ? 1 : 0);
    if (merit <= merits[name]) continue;
    merits[name] = merit;

    Node& node = found[name] = {name, "", true, {"--nodelist=" + name}};
    if (std::regex_search(fields[3], closed)) node.trouble = fields[3] + ": " + fields[4];
    if (partition.empty()) node.options.push_back("--partition=" + split(fields[1], '*')[0]);
    if (reservation.empty() && maintenance.contains(name))
      node.options.push_back("--reservation=" + maintenance[name]);
  }
  return values_in(found);
}

}  // namespace cnnbench::slurm
