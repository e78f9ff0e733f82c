#include "run/launch/joined_job.hpp"

#include <set>

#include "base/fold.hpp"
#include "base/process.hpp"
#include "run/launch/judge.hpp"
#include "run/launch/rank_folders.hpp"
#include "run/matrix/keys.hpp"
#include "run/matrix/network.hpp"
#include "system/gpus.hpp"

namespace cnnbench {
namespace {

/// Each rank may read its own copy of the data or the graph, with its own number of readers.
ByName<std::string> work_of(const Cell& cell) {
  ByName<std::string> work{{"--device", name_of(cell.device.device)},
                           {"--model", cell.model},
                           {"mode", name_of(cell.recipe.mode)},
                           {"images from", cell.data.empty() ? "nowhere" : "--data_dir"},
                           {"accuracy every", std::to_string(cell.recipe.accuracy_every)}};
  for (const Setting& setting : declared_settings()) {
    if (!setting.flag.empty() && setting.key != "data" && setting.key != "readers")
      work.set("--" + setting.flag, setting.show(cell));
  }
  work.set("the graph", network_of(cell).hash);
  return work;
}

Member describe_member(const Cell& cell, const Machine& machine) {
  const auto cpus =
      each(machine.topology.cores, [](const Core& core) { return core.cpus.front(); });
  Member member{host_name(), format_cpus(cpus), static_cast<int>(cpus.size()), {},
                {},          work_of(cell)};
  if (cell.device.device == Device::kCpu) return member;
  const auto positions = DeviceChoice{.device = Device::kGpu, .gpus = machine.gpus}.gpu_positions();
  member.gpus = visible_gpu_names(machine.vendor).value_or(each(positions, [](int id) {
    return std::to_string(id);
  }));
  member.bus_ids = bus_ids_of(machine, positions);
  return member;
}

struct Placing {
  Seat seat{};
  std::int64_t granted_cores = 0;

  CNNBENCH_RECORD(seat, granted_cores)
};

}  // namespace

JoinedJob::JoinedJob(const OuterLaunch& launch, const Cell& cell, Machine machine,
                     const fs::path& place)
    : launch_(launch), share_(std::move(machine)) {
  const Device device = cell.device.device;
  // Other nodes may have a container to unpack first.
  const double patience_seconds = launch.on_one_node ? 45 : 180;
  const fs::path usual = launch.on_one_node ? fs::temp_directory_path() : fs::current_path();
  rendezvous_.emplace(launch, place.empty() ? usual : place, patience_seconds,
                      encode(describe_member(cell, share_)),
                      [&](const auto& said) { return seat_all(said, device); });
  const auto placing = decoded<Placing>(rendezvous_->answer());
  seat_ = placing.seat;
  std::vector<Core>& cores = share_.topology.cores;
  cores.resize(std::min(placing.granted_cores, std::ssize(cores)));
  share_ = device == Device::kGpu ? part_near(share_, seat_.bus_ids, seat_.place)
                                  : part_of(share_, seat_.place, seat_.sharers);
  keep_to_cores(share_, launch.rank);
}

std::vector<Json> JoinedJob::seat_all(const std::vector<Json>& said, Device device) {
  const auto members = each(said, decoded<Member>);
  // Only rank 0 asks Slurm, which thousands of ranks would swamp.
  const std::int64_t granted = granted_cores();
  const std::vector<Seat> seats = assign_seats(members, device, granted);
  gpu_of_rank_ = each(seats, &Seat::gpu);
  std::set<std::string> hosts;
  for (const Member& member : members) {
    hosts.insert(member.host);
    if (member.host == members[0].host && member.cpus != members[0].cpus) is_bound_ = true;
  }
  summary_ = fmt::format("{} ranks on {}", members.size(), counted(std::ssize(hosts), "node"));
  return each(seats, [&](const Seat& seat) { return encode(Placing{seat, granted}); });
}

Run JoinedJob::run(Cell cell, Task task, Watch watch) {
  const fs::path& folder = rendezvous_->folder();
  const bool on_gpus = cell.device.device == Device::kGpu;
  if (on_gpus) cell.device.gpu_ids = {seat_.gpu};
  Run own = run_rank(cell, share_, task, folder, launch_.rank, 1, std::move(watch));
  const bool well = own.status == Status::kOk;
  if (launch_.rank > 0) {
    // A launcher ends all once one has failed, and rank 0 has yet to say why.
    if (!well && wait_until([&] { return !fs::exists(folder); }, 20)) own.reason.clear();
    return own;
  }
  wait_for_ranks(
      launch_.ranks, [&](int rank) { return has_reported(folder, rank); }, well ? 120 : 10);
  if (on_gpus)
    cell.device = {.device = Device::kGpu, .gpus = launch_.ranks, .gpu_ids = gpu_of_rank_};
  Run all = gather_ranks(cell, folder);
  void_if_simulated(task, all);
  const bool never_joined = all.status != Status::kOk && own.provenance.engine.empty();
  if (never_joined && !on_gpus && launch_.launcher == "srun" &&
      !environment_variable("PMIX_RANK") && !environment_variable("PMI_RANK"))
    all.reason +=
        "; srun offered the ranks no way to start MPI, so try `srun --mpi=pmix`, or pmi2 for MPICH "
        "and Intel MPI";
  return all;
}

}  // namespace cnnbench
