#include "results/probes/link_verdict.hpp"

#include "base/fold.hpp"
#include "base/units.hpp"
#include "results/statistics/statistics.hpp"

namespace cnnbench {
namespace {

// Shares of the usual bandwidth. At 5% noise the first lies six deviations out, which none of half
// a million pairs reaches. The median of many pairs is surer.
constexpr double kSlowLink = 0.7;
constexpr double kSlowOverMany = 0.85;
constexpr std::size_t kMany = 8;

double quantile(std::vector<double> values, double share) {
  const auto place =
      values.begin() + std::llround(std::ceil(share * static_cast<double>(values.size() - 1)));
  std::ranges::nth_element(values, place);
  return *place;
}

class LinkJudge {
 public:
  explicit LinkJudge(const LinkMatrix& links) : links_(links), pairs_of_(links.endpoints.size()) {
    // One slow node among four has half of the pairs, so the median of all would not do.
    std::vector<double> sound = links.gb_per_second;
    std::erase_if(
        sound, [least = kSlowLink * quantile(sound, 0.75)](double rate) { return rate < least; });
    const double latency = -quantile(each(links.latency_us, std::negate()), 0.75);
    verdict_ = {median(sound), latency, {}, std::vector(links.a.size(), LinkVerdict::kSound)};
    for (std::size_t pair = 0; pair < links.a.size(); ++pair) {
      for (const int end : {links.a[pair], links.b[pair]}) pairs_of_.at(end).push_back(pair);
      // More switches on the way make a few times the latency, and that is no fault.
      const bool lags = links.latency_us.at(pair) > std::max(10 * latency, latency + 500);
      shares_.push_back(std::min(links.gb_per_second.at(pair) / verdict_.usual_gb_per_second,
                                 lags ? latency / links.latency_us[pair] : INFINITY));
    }
  }

  /// The fewest faults that explain the slow pairs, from the widest to the narrowest.
  LinkVerdict judge(bool are_gpus) {
    if (are_gpus && is_wired_unevenly()) {
      for (std::size_t pair = 0; pair < shares_.size(); ++pair) {
        if (shares_[pair] < kSlowLink) verdict_.fault_of_pair[pair] = LinkVerdict::kFar;
      }
      return verdict_;
    }
    blame_switches();
    for (const std::vector<int>& group : groups_behind()) {
      if (group.size() == 1 ||
          !blame(group, fmt::format("slow group of {}", name(group[0])),
                 fmt::format("the group {}, which may share a switch, is slow to the others",
                             names(group)))) {
        for (const int end : group)
          blame({end}, fmt::format("slow {} {}", are_gpus ? "GPU" : "node", name(end)),
                name(end) + " is slow to all the others");
      }
    }
    for (std::size_t pair = 0; pair < shares_.size(); ++pair) {
      if (!is_open(pair) || shares_[pair] >= kSlowLink) continue;
      const std::vector ends{links_.a[pair], links_.b[pair]};
      add_fault("slow link",
                fmt::format("the link between {} and {} is slow", name(ends[0]), name(ends[1])),
                ends, {pair});
    }
    return verdict_;
  }

 private:
  using Pairs = std::vector<std::size_t>;

  int count() const { return static_cast<int>(pairs_of_.size()); }
  const std::string& name(int end) const { return links_.endpoints[end].name; }
  bool is_open(std::size_t pair) const {
    return verdict_.fault_of_pair[pair] == LinkVerdict::kSound;
  }
  int other(std::size_t pair, int end) const { return links_.a[pair] + links_.b[pair] - end; }
  double level(const Pairs& pairs) const {
    return median(each(pairs, [&](std::size_t pair) { return shares_[pair]; }));
  }

  std::string names(std::vector<int> ends) const {
    constexpr std::size_t kMostNamed = 6;
    const std::size_t more = ends.size() - std::min(ends.size(), kMostNamed);
    ends.resize(ends.size() - more);
    return join(each(ends, [&](int end) { return name(end); }), ", ") +
           (more > 0 ? fmt::format(" and {} more", more) : "");
  }

  /// A fault that gave every GPU the same number of slow links would be a great coincidence.
  bool is_wired_unevenly() const {
    const auto slow = each(pairs_of_, [&](const Pairs& pairs) {
      return std::ranges::count_if(pairs,
                                   [&](std::size_t pair) { return shares_[pair] < kSlowLink; });
    });
    return slow[0] > 0 && std::ranges::count(slow, slow[0]) == count();
  }

  /// The unexplained pairs within a group, or between it and the others.
  Pairs pairs_at(const std::vector<int>& group, bool within) const {
    Pairs pairs;
    for (const int end : group) {
      for (const std::size_t pair : pairs_of_[end]) {
        const int peer = other(pair, end);
        if (is_open(pair) && std::ranges::binary_search(group, peer) == within &&
            (!within || end < peer))
          pairs.push_back(pair);
      }
    }
    return pairs;
  }

  /// Whether nearly all are nearer to their slow median than to the usual.
  bool are_slow(const Pairs& pairs) const {
    if (pairs.empty()) return false;
    const double own = level(pairs);
    const auto slow = std::ranges::count_if(
        pairs, [&](std::size_t pair) { return shares_[pair] < (1 + own) / 2; });
    return own < (pairs.size() >= kMany ? kSlowOverMany : kSlowLink) &&
           10 * slow >= 9 * std::ssize(pairs);
  }

  bool blame(const std::vector<int>& group, const std::string& verdict, const std::string& text) {
    Pairs pairs = pairs_at(group, false);
    if (pairs.size() < 2 || !are_slow(pairs)) return false;
    if (const Pairs within = pairs_at(group, true); are_slow(within))
      pairs.insert(pairs.end(), within.begin(), within.end());
    add_fault(verdict, text, group, pairs);
    return true;
  }

  void add_fault(const std::string& verdict, const std::string& text, const std::vector<int>& ends,
                 const Pairs& pairs) {
    const auto of = [&](const std::vector<double>& values) {
      return median(each(pairs, [&](std::size_t pair) { return values[pair]; }));
    };
    for (const std::size_t pair : pairs)
      verdict_.fault_of_pair[pair] = static_cast<int>(verdict_.faults.size());
    verdict_.faults.push_back(
        {verdict,
         fmt::format("{}: {} GB/s and {:.1f} µs, against the usual {} and {:.1f}", text,
                     format_figure(of(links_.gb_per_second)), of(links_.latency_us),
                     format_figure(verdict_.usual_gb_per_second), verdict_.usual_latency_us),
         ends});
  }

  // Of a cut through the network, the smaller side is named. Of two switches with the same nodes,
  // the lower is.
  void blame_switches() {
    std::map<std::string, std::vector<int>> members;
    std::map<std::string, std::size_t> depths;
    for (int end = 0; end < count(); ++end) {
      for (std::size_t depth = 0; const std::string& name : links_.endpoints[end].switches) {
        members[name].push_back(end);
        depths[name] = depth++;
      }
    }
    std::vector<std::pair<std::string, std::vector<int>>> switches(members.begin(), members.end());
    std::ranges::stable_sort(switches, std::greater{}, [&](const auto& entry) {
      return std::pair{entry.second.size(), depths[entry.first]};
    });
    for (const auto& [name, group] : switches) {
      if (group.size() < 2 || 2 * std::ssize(group) > count()) continue;
      blame(group, "slow switch " + name,
            fmt::format("the switch {}, with {}, is slow to the others{}", name, names(group),
                        2 * std::ssize(group) == count()
                            ? " (or they to it, since it has half of the nodes)"
                            : ""));
    }
  }

  /// The endpoints of which most pairs are slow, the fewest first. Those with sound links between
  /// them are one group.
  std::vector<std::vector<int>> groups_behind() const {
    std::map<int, double> behind;
    for (int end = 0; end < count(); ++end) {
      const Pairs pairs = pairs_at({end}, false);
      if (!pairs.empty() && level(pairs) < kSlowOverMany) behind[end] = level(pairs);
    }
    std::vector<std::vector<int>> groups;
    while (!behind.empty()) {
      const auto [first, own] = *behind.begin();
      std::vector<int> group{first};
      for (std::size_t i = 0; i < group.size(); ++i) {
        behind.erase(group[i]);
        for (const std::size_t pair : pairs_of_[group[i]]) {
          const int peer = other(pair, group[i]);
          if (shares_[pair] > std::max(kSlowOverMany, (1 + own) / 2) && behind.erase(peer) > 0)
            group.push_back(peer);
        }
      }
      std::ranges::sort(group);
      // Two slow nodes may by chance have one good pair, but not mostly such.
      if (const Pairs within = pairs_at(group, true);
          !within.empty() && level(within) > (1 + own) / 2) {
        groups.push_back(group);
      } else {
        for (const int end : group) groups.push_back({end});
      }
    }
    std::ranges::stable_sort(groups, {}, &std::vector<int>::size);
    return groups;
  }

  const LinkMatrix& links_;
  std::vector<Pairs> pairs_of_;
  std::vector<double> shares_;  ///< of the usual, for each pair
  LinkVerdict verdict_;
};

std::vector<std::string> names_in(const LinkMatrix& links) {
  return each(links.endpoints, &Endpoint::name);
}

}  // namespace

std::string LinkVerdict::verdict_of(std::size_t pair) const {
  const int fault = fault_of_pair.at(pair);
  if (fault_of_pair.size() == 1) return "not compared";
  return fault == kSound ? "ok" : fault == kFar ? "far" : faults.at(fault).verdict;
}

LinkVerdict judge_links(const LinkMatrix& links, bool are_gpus) {
  return LinkJudge(links).judge(are_gpus);
}

bool JudgedLinks::is_sampled() const {
  return 2 * matrix.a.size() < matrix.endpoints.size() * (matrix.endpoints.size() - 1);
}

std::optional<JudgedLinks> links_of(const Result& result) {
  std::optional<LinkMatrix> best;
  // A resumed job may have had other nodes, and then only the latest count.
  for (auto run = result.runs.rbegin(); result.ok() && run != result.runs.rend(); ++run) {
    if (!run->probe || !run->probe->links || run->probe->links->a.empty()) continue;
    const LinkMatrix& own = *run->probe->links;
    const std::size_t pairs = own.a.size();
    if (own.b.size() != pairs || own.gb_per_second.size() != pairs ||
        own.latency_us.size() != pairs)
      throw Error("{}: the lists of its links differ in length", result.cell);
    if (!best) best = own;
    if (names_in(own) != names_in(*best) || own.a != best->a || own.b != best->b) continue;
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      best->gb_per_second[pair] = std::max(best->gb_per_second[pair], own.gb_per_second[pair]);
      best->latency_us[pair] = std::min(best->latency_us[pair], own.latency_us[pair]);
    }
  }
  if (!best) return {};
  LinkVerdict verdict = judge_links(*best, result.device == "gpu" && result.nodes == 1);
  return {{std::move(*best), std::move(verdict)}};
}

}  // namespace cnnbench
