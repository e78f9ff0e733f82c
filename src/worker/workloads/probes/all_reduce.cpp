#include "worker/workloads/probes/probes.hpp"

namespace cnnbench {
namespace {

/// Times every power of two from 8 bytes up, and then steps with the largest message.
class AllReduce final : public ProbeWorkload {
 public:
  AllReduce(std::unique_ptr<Fabric> own, std::int64_t bytes, Facts device)
      : ProbeWorkload(std::move(device), std::move(own)), bytes_(bytes) {
    int first = 0;
    for (int rank = 0; rank < ranks_; ++rank) first += share_of(rank);
    expected_ = pattern(first, ranks_);
    fabric().allocate(bytes);
    const std::vector<float> sent = pattern(share_of(fabric().ranks().rank()), 1);
    for (std::int64_t offset = 0; offset < bytes; offset += kPieceBytes)
      fabric().write_sent(offset, std::span(sent).first(std::min(kPieceBytes, bytes - offset) / 4));
    mean_seconds(8,
                 times_for(8));  // the library's buffers are cold, which would add to the latency
    for (std::int64_t size = 8; size < bytes; size *= 2) {
      const int times = times_for(size);
      fabric().clear_received(size);
      sizes_.push_back({size, mean_seconds(size, times) / times});
      check_sums(size);
    }
    times_ = times_for(bytes);
  }

  Step step() override {
    return {.seconds = mean_seconds(bytes_, times_), .count = 1, .is_shared = true};
  }

  void begin_timing() override { fabric().clear_received(bytes_); }

  void end_timing(const Totals& totals, Event& end) override {
    check_sums(bytes_);
    sizes_.push_back({bytes_, totals.seconds / static_cast<double>(totals.steps * times_)});
    end.probe = {bus_share(ranks_) * static_cast<double>(bytes_ * times_), bytes_, sizes_};
  }

 private:
  /// A prime, so that a piece in the wrong place is seen.
  static constexpr int kPeriod = 251;
  static constexpr std::int64_t kPieceBytes = std::int64_t{4} * 4096 * kPeriod;

  static int share_of(int rank) { return 1 + rank % 7; }

  /// Whole numbers, whose sums over 60,000 ranks are exact in any order.
  static std::vector<float> pattern(int first, int step) {
    std::vector<float> values(kPieceBytes / 4);
    for (int i = 0; i < std::ssize(values); ++i)
      values[i] = static_cast<float>(first + step * (i % kPeriod));
    return values;
  }

  /// Over the ranks, which start together.
  double mean_seconds(std::int64_t bytes, int times) {
    fabric().time_all_reduce(8, 1);
    double seconds = fabric().time_all_reduce(bytes, times) / ranks_;
    fabric().sum({&seconds, 1});
    return seconds;
  }

  int times_for(std::int64_t bytes) {
    return times_for_a_step([&](int times) { return mean_seconds(bytes, times); });
  }

  void check_sums(std::int64_t bytes) {
    std::vector<float> sums;
    for (std::int64_t offset = 0; offset < bytes; offset += kPieceBytes) {
      sums.resize(std::min(kPieceBytes, bytes - offset) / 4);
      fabric().read_received(offset, sums);
      const auto [wrong, right] = std::ranges::mismatch(sums, expected_);
      if (wrong == sums.end()) continue;
      throw Error("an all-reduce of {} bytes gave a wrong sum: {} in place of {}, at byte {}",
                  bytes, *wrong, *right, offset + 4 * (wrong - sums.begin()));
    }
  }

  std::int64_t bytes_;
  int ranks_ = fabric().ranks().ranks();
  int times_ = 1;
  std::vector<float> expected_;
  std::vector<MessageTime> sizes_;
};

}  // namespace

std::unique_ptr<Workload> make_all_reduce(std::unique_ptr<Fabric> fabric, std::int64_t bytes,
                                          Facts device) {
  return std::make_unique<AllReduce>(std::move(fabric), bytes, std::move(device));
}

}  // namespace cnnbench
