#include "base/fold.hpp"
#include "base/round_robin.hpp"
#include "worker/workloads/probes/probes.hpp"

namespace cnnbench {
namespace {

/// The best times for one way. Whatever disturbs a message only delays it.
struct LinkTimes {
  double of_message = INFINITY;
  double latency = INFINITY;
};

struct RankPair {
  int a;
  int b;
  LinkTimes times{};
};

/// A step is one round, in which all ranks send to their partners at once. Its time is the pairs'
/// mean.
class Links final : public ProbeWorkload {
 public:
  Links(std::unique_ptr<Fabric> own, std::int64_t bytes, Facts device)
      : ProbeWorkload(std::move(device), std::move(own)), bytes_(bytes) {
    fabric().allocate(bytes);
  }

  Step step() override {
    const int partner = schedule_.partner(rank_, round_++ % schedule_.rounds());
    const double own = partner >= 0 ? measure(partner) : 0;
    double seconds = partner > rank_ ? 2 * own / (ranks_ - ranks_ % 2) : 0;
    fabric().sum({&seconds, 1});
    return {.seconds = seconds, .count = 1, .is_shared = true};
  }

  // A pair may be slow only because others share its route, or because something disturbed it. So
  // one that seems slow is timed again, first beside a few others and then twice alone.
  void end_timing(const Totals& /*totals*/, Event& end) override {
    for (int round = 0; round < schedule_.rounds(); ++round) {
      for (int a = 0; a < ranks_; ++a) {
        if (const int b = schedule_.partner(a, round); b > a) pairs_.push_back({a, b});
      }
    }
    gather();
    for (const int at_once : {std::max(1, ranks_ / 16), 1, 1}) {
      std::vector<RankPair> doubtful = find_doubtful();
      if (doubtful.empty()) break;
      if (at_once == 1)
        doubtful.resize(std::min<std::size_t>(doubtful.size(), 256 + ranks_), {0, 0});
      measure_again(doubtful, at_once);
      gather();
    }
    end.probe = {static_cast<double>(bytes_), bytes_};
    if (rank_ == 0) end.probe->links = matrix();
  }

 private:
  /// Returns the best time of this turn's messages.
  double measure(int partner) {
    constexpr int kTries = 4;
    constexpr int kSmallTrips = 5;
    LinkTimes& best = own_[partner];
    fabric().time_round_trips(partner, 8, 1);  // which connects, and waits for the partner
    for (int attempt = 0; attempt < kTries; ++attempt)
      best.latency = std::min(
          best.latency, fabric().time_round_trips(partner, 8, kSmallTrips) / (2 * kSmallTrips));
    double seconds = INFINITY;
    for (int attempt = 0; attempt < kTries; ++attempt)
      seconds = std::min(seconds, fabric().time_round_trips(partner, bytes_, 1) / 2);
    best.of_message = std::min(best.of_message, seconds);
    return seconds;
  }

  /// Gives every rank all times. Those of the lower rank count, since only it sees whole round
  /// trips.
  void gather() {
    std::vector<double> values(2 * pairs_.size());
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      if (pairs_[i].a != rank_) continue;
      values[2 * i] = own_.at(pairs_[i].b).of_message;
      values[2 * i + 1] = own_.at(pairs_[i].b).latency;
    }
    fabric().sum(values);
    for (std::size_t i = 0; i < pairs_.size(); ++i)
      pairs_[i].times = {values[2 * i], values[2 * i + 1]};
  }

  /// More than the driver would blame, and first those that are the likeliest to recover.
  std::vector<RankPair> find_doubtful() const {
    const auto good = [&](double LinkTimes::*time) {
      auto times = each(pairs_, [&](const RankPair& pair) { return pair.times.*time; });
      const auto quartile = times.begin() + (std::ssize(times) - 1) / 4;
      std::ranges::nth_element(times, quartile);
      return *quartile;
    };
    const LinkTimes limit{good(&LinkTimes::of_message) / 0.85, good(&LinkTimes::latency) + 200e-6};
    std::vector<RankPair> doubtful;
    std::ranges::copy_if(pairs_, std::back_inserter(doubtful), [&](const RankPair& pair) {
      return pair.times.of_message > limit.of_message || pair.times.latency > limit.latency;
    });
    std::ranges::stable_sort(doubtful, {},
                             [](const RankPair& pair) { return pair.times.of_message; });
    return doubtful;
  }

  /// Each pair takes the first round that has room, and that comes after those of its two ranks.
  void measure_again(const std::vector<RankPair>& pairs, int at_once) {
    std::vector<std::size_t> free_from(ranks_);
    std::vector<int> sizes;
    std::map<std::size_t, int> partners;
    std::size_t first_open = 0;
    for (const auto& [a, b, times] : pairs) {
      while (first_open < sizes.size() && sizes[first_open] == at_once) ++first_open;
      std::size_t round = std::max({first_open, free_from[a], free_from[b]});
      while (round < sizes.size() && sizes[round] == at_once) ++round;
      sizes.resize(std::max(sizes.size(), round + 1));
      ++sizes[round];
      free_from[a] = free_from[b] = round + 1;
      if (a == rank_ || b == rank_) partners[round] = a + b - rank_;
    }
    for (std::size_t round = 0; round < sizes.size(); ++round) {
      if (partners.contains(round)) measure(partners[round]);
      double barrier = 0;
      fabric().sum({&barrier, 1});
    }
  }

  LinkMatrix matrix() {
    const auto rounded = [](double value) { return *parse_number(fmt::format("{:.4g}", value)); };
    std::ranges::sort(pairs_, {}, [](const RankPair& pair) { return std::pair{pair.a, pair.b}; });
    return {{},
            each(pairs_, &RankPair::a),
            each(pairs_, &RankPair::b),
            each(pairs_,
                 [&](const RankPair& pair) {
                   return rounded(static_cast<double>(bytes_) / pair.times.of_message / 1e9);
                 }),
            each(pairs_, [&](const RankPair& pair) { return rounded(1e6 * pair.times.latency); })};
  }

  std::int64_t bytes_;
  int rank_ = fabric().ranks().rank();
  int ranks_ = fabric().ranks().ranks();
  RoundRobin schedule_{ranks_};
  int round_ = 0;
  std::map<int, LinkTimes> own_;  ///< by partner
  std::vector<RankPair> pairs_;
};

}  // namespace

std::unique_ptr<Workload> make_links(std::unique_ptr<Fabric> fabric, std::int64_t bytes,
                                     Facts device) {
  return std::make_unique<Links>(std::move(fabric), bytes, std::move(device));
}

}  // namespace cnnbench
