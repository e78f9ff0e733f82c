#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

// Everybody's jobs, and what they hold. Each function runs one command, whatever their number.
namespace cnnbench::slurm {

struct ListedJob {
  std::string id;     ///< the plain number
  std::string label;  ///< such as `123_4` for an array's task, or `123+1` for a component
  std::string user;
  unsigned uid = 0;
  unsigned gid = 0;
  std::string state;
  std::string reason;
  std::string start;
  std::optional<double> elapsed_seconds;
  std::vector<std::string> nodes;
  std::string name;
};

/// All that `id` names, in any state. Without it, all that are running or suspended.
std::vector<ListedJob> list_jobs(const std::string& id = "");

struct Holding {
  int threads = 0;  ///< all those of its cores; 0 if Slurm cut the list short
  std::vector<int> gpus{};
};

/// By the job's number, and then by node. A job whose record is ambiguous is left out.
std::map<std::string, std::map<std::string, Holding>> list_holdings(const std::string& id = "");

struct NodeShape {
  std::string host{};
  int cores = 1;
  int threads_per_core = 1;
  int cpus_per_core = 1;
  int gpus = 0;
  bool responds = true;
};

/// By name. Empty at a site that keeps its nodes private.
std::map<std::string, NodeShape> list_node_shapes();

struct Partition {
  std::string name;
  bool is_default = false;
  std::optional<double> limit_seconds{};
  int nodes = 0;
  int cores = 0;  ///< this and `gpus` are the most that one of its nodes has
  int gpus = 0;
};

/// Those that are up, have nodes, and are shown to this user.
std::vector<Partition> list_partitions();

}  // namespace cnnbench::slurm
