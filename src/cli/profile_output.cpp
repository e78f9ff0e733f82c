#include "cli/profile_output.hpp"

#include "base/fold.hpp"
#include "results/folder/sheet.hpp"

namespace cnnbench {
namespace {

struct Tally {
  double seconds = 0;
  double flops = 0;
  double bytes = 0;
  std::optional<double> barrier_seconds;

  void add(const ProfiledOperation& operation) {
    seconds += operation.seconds;
    flops += operation.flops;
    bytes += operation.bytes;
    add_to(barrier_seconds, operation.barrier_seconds);
  }
};

}  // namespace

std::string profile_text(const std::vector<ProfiledOperation>& operations,
                         const Ceilings& ceilings) {
  Tally total;
  std::map<std::pair<std::string, std::string>, Tally> groups;
  for (const ProfiledOperation& operation : operations) {
    total.add(operation);
    groups[{operation.kind, operation.kernel}].add(operation);
  }
  const auto row = [&](std::vector<std::string> names, const Tally& work) {
    const auto speed = [&](double amount, double ceiling) {
      const double rate = amount / work.seconds;
      names.push_back(amount > 0 ? fmt::format("{:.1f}", rate / 1e9) : "-");
      names.push_back(amount > 0 ? fmt::format("{:.0f}", 100 * rate / ceiling) : "-");
    };
    names.push_back(fmt::format("{:.2f}", 1e3 * work.seconds));
    names.push_back(fmt::format("{:.1f}", 100 * work.seconds / total.seconds));
    speed(work.flops, ceilings.flops_per_second);
    speed(work.bytes, ceilings.bytes_per_second);
    names.push_back(work.barrier_seconds ? fmt::format("{:.2f}", 1e3 * *work.barrier_seconds)
                                         : "-");
    return names;
  };
  Sheet each{
      split("node,kind,shape,kernel,ms,% step,GFLOP/s,% peak,GB/s,% memory,ms at barriers", ',')};
  for (const ProfiledOperation& op : operations) {
    Tally work;
    work.add(op);
    each.push_back(row({std::to_string(op.node), op.kind, op.shape, op.kernel}, work));
  }
  Sheet totals{split("kind,kernel,ms,% step,GFLOP/s,% peak,GB/s,% memory,ms at barriers", ',')};
  for (const auto& [names, work] : groups) totals.push_back(row({names.first, names.second}, work));
  totals.push_back(row({"all", ""}, total));
  return fmt::format("{}\n{}\nMeasured ceilings: {:.1f} GFLOP/s in {}, and {:.1f} GB/s of memory\n",
                     to_text(each), to_text(totals), ceilings.flops_per_second / 1e9,
                     name_of(ceilings.precision), ceilings.bytes_per_second / 1e9);
}

Json profile_trace(const std::vector<ProfiledOperation>& operations) {
  Json events = Json::array();
  for (const ProfiledOperation& operation : operations) {
    events.push_back({{"name", operation.kind},
                      {"ph", "X"},
                      {"pid", 1},
                      {"tid", 1 + operation.team},
                      {"ts", 1e6 * operation.last_start},
                      {"dur", 1e6 * operation.last_seconds},
                      {"args", encode(operation)}});
  }
  return {{"traceEvents", events}};
}

}  // namespace cnnbench
