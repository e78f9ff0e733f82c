#pragma once

#include "results/statistics/ratio.hpp"
#include "schema/result.hpp"

namespace cnnbench {

/// With so many, a slowdown of 10% is nearly always found (docs/method.md).
inline constexpr int kAdvisedRepeats = 5;

/// Two `ok` cells that did the same work, but for what is compared. It points into the results.
struct Pair {
  const Result* base;
  const Result* other;
  std::string base_name;
  std::string other_name;
  std::string row{};  ///< the model, and whatever else tells the pair from its neighbours
  Estimate ratio{};   ///< other over base
  bool weak = false;  ///< one process on a side
  std::vector<std::string>
      marks{};  ///< what else differs, so that nobody takes it for like with like

  /// Inconclusive if it is weak, since its interval then leaves out how processes differ.
  Verdict verdict() const;
  /// Far beyond the usual difference between two runs.
  bool is_wide_gap() const;
};

struct Comparison {
  std::vector<Pair> pairs;
  std::vector<std::string> missing;  ///< cells that are `ok` in the base, and not on the other side
  std::vector<std::string> without_base;  ///< and those that are not `ok` in the base
};

/// Makes the runs of a cell that `merge` has numbered into repeats of one result.
std::vector<Result> pool_runs(std::vector<Result> results);

/// Among unrelated runs, the first value may have no cell in common with any other.
enum class Base { kFirst, kFirstWithRival };

/// Each value of `key` against its first. The key is `toolchain`, `device`, `system` or a swept
/// one.
Comparison compare_by(const std::vector<Result>& results, const std::string& key,
                      Base choice = Base::kFirst);

Comparison compare_folders(const std::vector<Result>& base, const std::vector<Result>& other,
                           const std::string& base_name, const std::string& other_name);

Pair make_pair_of(const Result& base, const Result& other, std::string base_name,
                  std::string other_name, const std::string& key);

/// The pairs of one toolchain or other value, on one device.
struct Group {
  std::string base_name;
  std::string other_name;
  std::string label;
  std::vector<const Pair*> pairs{};

  Estimate mean() const;
  bool is_weak() const;
  Verdict verdict() const;
};
std::vector<Group> group_pairs(const Comparison& comparison);

}  // namespace cnnbench
