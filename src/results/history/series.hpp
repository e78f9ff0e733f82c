#pragma once

#include <map>

#include "base/files.hpp"
#include "results/compare/differences.hpp"
#include "schema/work.hpp"

// Each cell followed through many folders (docs/history.md).
namespace cnnbench::history {

/// Whether a warning says that something else held the run back.
bool is_disturbance(const std::string& warning);

/// One run of a cell.
struct Point {
  std::shared_ptr<const fs::path> folder;
  std::string cell;
  std::string date;
  std::string host;
  std::string device_name;
  Status status;
  std::string reason;
  std::optional<double> rate;
  std::optional<double> ci_low;
  std::optional<double> ci_high;
  std::string disturbance;  ///< the first such warning
  bool outlier = false;

  bool ok() const { return status == Status::kOk; }
};

struct Change {
  std::size_t point;  ///< the first at the new level
  Estimate ratio;
  std::vector<Difference> differences{};
  double chance = 1;           ///< that noise alone gives it
  bool is_regression = false;  ///< as `mark_regressions` judges
};

struct Series {
  Result latest;  ///< in outline: the last that was `ok`, if any was
  Work work;
  std::vector<Point> points{};  ///< by date
  std::vector<Change> changes{};
  std::vector<Estimate> levels{};  ///< one more than the changes, if any run was `ok`
  std::optional<double> noise{};
  std::optional<Change> unconfirmed{};  ///< the last run, if it is an outlier
  bool has_stopped = false;             ///< its last run is not `ok`, as `mark_regressions` judges

  bool has_regressed() const {
    return has_stopped || std::ranges::any_of(changes, &Change::is_regression);
  }
};

/// Sorts the results of folders into series.
class Collector {
 public:
  /// Returns the number of each result's series, which holds until `take`.
  std::vector<std::size_t> add(const fs::path& folder, const std::vector<Result>& results);
  /// With their points in order, and without their changes.
  std::vector<Series> take();

 private:
  std::vector<Series> series_;
  std::map<std::string, std::vector<std::size_t>> by_name_;
};

/// With their changes. A damaged result is a point that is `incomplete`.
std::vector<Series> read_history(const std::vector<fs::path>& folders);

}  // namespace cnnbench::history
