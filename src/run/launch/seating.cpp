#include "run/launch/seating.hpp"

#include <map>

namespace cnnbench {
namespace {

void check_same_work(const Member& first, const Member& other, int rank) {
  for (const auto& [flag, value] : first.work) {
    const std::string* own = other.work.find(flag);
    if (own == nullptr || *own != value) {
      throw InputError("rank {} on {} has {} {}, and rank 0 has {}; all must do the same work",
                       rank, other.host, flag, own != nullptr ? *own : "unset", value);
    }
  }
}

}  // namespace

std::vector<Seat> assign_seats(const std::vector<Member>& members, Device device,
                               std::int64_t granted_cores) {
  std::vector<Seat> seats(members.size());
  std::map<std::pair<std::string, std::string>, std::vector<int>> by_cpus;
  std::map<std::tuple<std::string, std::vector<std::string>, std::vector<std::string>>, int> taken;
  for (int rank = 0; const Member& member : members) {
    check_same_work(members[0], member, rank);
    if (device == Device::kGpu) {
      // Under cgroups every rank may call its own GPU number 0, so the bus counts too.
      seats[rank].gpu = taken[{member.host, member.gpus, member.bus_ids}]++;
      if (seats[rank].gpu >= std::ssize(member.gpus)) {
        throw UnavailableError(
            "no GPU is left for rank {} on {}, where it sees {}; start one process for each GPU",
            rank, member.host, member.gpus.size());
      }
    }
    by_cpus[{member.host, member.cpus}].push_back(rank++);
  }
  for (const auto& [where, ranks] : by_cpus) {
    const auto cores = std::min<std::int64_t>(members[ranks[0]].cores, granted_cores);
    if (device == Device::kCpu && std::ssize(ranks) > cores) {
      throw UnavailableError("{} ranks share {} of {}; each needs a core of its own", ranks.size(),
                             counted(cores, "core"), where.first);
    }
    std::vector<std::string> bus_ids;
    for (const int rank : device == Device::kGpu ? ranks : std::vector<int>{})
      bus_ids.push_back(members[rank].bus_ids.at(seats[rank].gpu));
    for (int place = 0; const int rank : ranks)
      seats[rank] = {static_cast<int>(ranks.size()), place++, seats[rank].gpu, bus_ids};
  }
  return seats;
}

}  // namespace cnnbench
