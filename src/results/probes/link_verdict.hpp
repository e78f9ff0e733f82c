#pragma once

#include "schema/result.hpp"

// From the pairs of `links` to the node, link or switch that is slow (docs/probes.md).
namespace cnnbench {

struct LinkFault {
  std::string verdict;  ///< as in links.csv, such as `slow node n3`
  std::string text;
  std::vector<int> endpoints;  ///< that it concerns
};

struct LinkVerdict {
  double usual_gb_per_second = 0;
  double usual_latency_us = 0;
  std::vector<LinkFault> faults{};
  std::vector<int> fault_of_pair{};  ///< a position in `faults`, or one of the next two
  static constexpr int kSound = -1;
  static constexpr int kFar = -2;  ///< slow as the GPUs are wired

  std::string verdict_of(std::size_t pair) const;
};

/// `are_gpus` is for the GPUs of one node, whose wiring may be uneven by design.
LinkVerdict judge_links(const LinkMatrix& links, bool are_gpus = false);

/// A cell's pairs, each with the best of its repeats, and their verdict.
struct JudgedLinks {
  LinkMatrix matrix;
  LinkVerdict verdict;

  bool is_sampled() const;
};

/// Nothing unless the cell is an `ok` one of `links`, with its runs.
std::optional<JudgedLinks> links_of(const Result& result);

}  // namespace cnnbench
