#pragma once

#include <optional>

#include "results/page/chart/axis.hpp"
#include "results/page/chart/canvas.hpp"

// Charts that never tell two things apart by colour alone.
namespace cnnbench::page {

struct Bar {
  double value;
  double low = 0;  ///< 0 for no interval
  double high = 0;
};

struct Bars {
  struct Group {
    std::string name;
    std::vector<std::optional<Bar>> bars;  ///< one for each series, in their order
    std::size_t colour = 0;                ///< of its first bar
  };

  std::string axis;
  std::vector<std::string> series{};  ///< for the legend, which names the colours
  std::vector<Group> groups{};
  double mark = 0;  ///< a line is drawn at this value, unless it is 0

  /// Makes the group and the series if they are new.
  void set(const std::string& group, const std::string& name, Bar bar);
};

/// Says in its note what it has no room for.
Chart bar_chart(const std::string& title, Bars bars);

struct Line {
  enum class Style { kJoined, kGuide, kDots, kCrosses, kSteps };

  std::string name;
  std::vector<std::pair<double, double>> points{};
  Style style = Style::kJoined;
};

struct Lines {
  std::string x_title;
  std::string y_title;
  std::vector<Line> lines{};
  Axis::Kind x_kind = Axis::Kind::kNumbers;
  bool from_zero = true;
  std::vector<std::pair<double, std::string>> marks{};  ///< upright lines, with their labels
};

Chart line_chart(const std::string& title, Lines lines);

/// One square for each value from 0 to 1, with its name.
Chart heat_map(const std::string& title,
               const std::vector<std::pair<std::string, double>>& squares);

/// A square for each pair of `names`, darker the further its value is below 1. A NaN is left blank,
/// and a pair that is `crossed` gets a cross. Both lists go row by row.
Chart pair_map(const std::string& title, const std::vector<std::string>& names,
               const std::vector<double>& shares, const std::vector<bool>& crossed);

}  // namespace cnnbench::page
