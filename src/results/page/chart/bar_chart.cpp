#include <fmt/format.h>

#include "results/page/chart/charts.hpp"
#include "results/page/words.hpp"

namespace cnnbench::page {
namespace {

/// An interval may stretch the axis by this much, and beyond that it is cut.
constexpr double kMostStretch = 1.25;

class BarPainter {
 public:
  BarPainter(const Bars& bars, Canvas& canvas)
      : bars_(bars),
        canvas_(canvas),
        axis_(Axis::Kind::kNumbers, 0, longest(bars), canvas.is_narrow() ? 4 : 8),
        right_(canvas.width - 62) {
    for (const Bars::Group& group : bars.groups) {
      if (!canvas.is_narrow())
        left_ = std::max(left_, std::min(380.0, canvas.width_of(group.name) + 12));
    }
  }

  double paint() {
    double y = canvas_.legend(bars_.series, [&](std::size_t i, double x, double middle) {
      canvas_.box(x, middle - 7, 24, 14, colour_of(i));
    });
    const double top = y;
    const double heading = canvas_.is_narrow() ? Canvas::kLine : 0;
    const double thickness = bars_.groups[0].bars.size() > 1 || canvas_.is_narrow() ? 18 : 24;
    const auto height_of = [&](const Bars::Group& group) {
      return thickness * static_cast<double>(group.bars.size());
    };
    double bottom = top + 4;
    for (const Bars::Group& group : bars_.groups) bottom += heading + height_of(group) + kGap;
    for (const auto& [value, text] : axis_.ticks) {
      canvas_.grid(x_of(value), top, x_of(value), bottom);
      canvas_.text(x_of(value), bottom + 17, text, Canvas::Align::kCentre, 80);
    }
    for (y += 6; const Bars::Group& group : bars_.groups) {
      if (canvas_.is_narrow()) {
        canvas_.text(left_, y + 13, group.name);
      } else {
        canvas_.text(left_ - 10, y + height_of(group) / 2 + 4, group.name, Canvas::Align::kRight);
      }
      y += heading;
      for (std::size_t i = 0; i < group.bars.size(); ++i, y += thickness)
        add_bar(group.bars[i], y, thickness - 2, colour_of(group.colour + i));
      y += kGap;
    }
    if (bars_.mark > 0)
      canvas_.rule(x_of(bars_.mark), top, x_of(bars_.mark), bottom, R"(stroke-dasharray="4 4")");
    canvas_.text(canvas_.is_narrow() ? canvas_.width / 2 : (left_ + right_) / 2, bottom + 38,
                 bars_.axis, Canvas::Align::kCentre);
    return bottom + 46;
  }

  bool has_cut = false;

 private:
  static constexpr double kGap = 10;

  static double longest(const Bars& bars) {
    double value = bars.mark;
    double high = 0;
    for (const Bars::Group& group : bars.groups) {
      for (const auto& bar : group.bars) {
        value = std::max(value, bar ? bar->value : 0);
        high = std::max(high, bar ? bar->high : 0);
      }
    }
    return std::clamp(high, value, kMostStretch * value);
  }

  double x_of(double value) const {
    return left_ + (right_ - left_) * std::min(1.0, axis_.share(value));
  }

  void add_bar(const std::optional<Bar>& bar, double y, double height, const char* colour) {
    const double middle = y + height / 2;
    if (!bar)
      return canvas_.text(left_ + 4, middle + 4, "no result", Canvas::Align::kLeft, 0,
                          R"(font-style="italic")");
    canvas_.box(left_, y, std::max(1.0, x_of(bar->value) - left_), height, colour);
    const std::string label = short_figure(bar->value);
    const double tip = x_of(bar->value);
    const double end = x_of(std::max(bar->value, bar->high));
    // The figure stays by its bar, and a long interval goes on behind it.
    const double gap = canvas_.width_of(label) + 12;
    const bool is_inside = end - tip > 2 * gap + 30;
    double start = is_inside ? tip : end;
    if (const double mark = x_of(bars_.mark); !is_inside && start < mark && mark < start + gap)
      start = mark;
    canvas_.text(start + 6, middle + 5, label);
    if (bar->low <= 0) return;
    const bool is_cut = bar->high > axis_.high;
    const double back = is_cut ? 7 : 0;
    has_cut = has_cut || is_cut;
    canvas_.add(fmt::format(
        R"(<path d="M{0:.1f} {1:.1f}v8m0 -4H{2:.1f}m{3:.1f} 0H{4:.1f}m{5} -4l{6} 4l{5} 4" fill="none" stroke="currentColor" stroke-width="1.5"/>)",
        x_of(bar->low), middle - 4, tip, is_inside ? gap : 0, end, -back, back));
  }

  const Bars& bars_;
  Canvas& canvas_;
  Axis axis_;
  double left_ = 8;
  double right_;
};

}  // namespace

void Bars::set(const std::string& group, const std::string& name, Bar bar) {
  const std::size_t column = std::ranges::find(series, name) - series.begin();
  if (column == series.size()) series.push_back(name);
  auto own = std::ranges::find(groups, group, &Group::name);
  if (own == groups.end()) own = groups.insert(own, {group, {}});
  own->bars.resize(std::max(own->bars.size(), column + 1));
  own->bars[column] = bar;
}

Chart bar_chart(const std::string& title, Bars bars) {
  constexpr std::size_t kMostBars = 48;
  std::vector<std::string> notes;
  const bool is_paired = std::ranges::any_of(
      bars.groups, [](const Bars::Group& group) { return group.bars.size() > 1; });
  const std::size_t in_group = is_paired ? std::min(bars.series.size(), kMostSeries) : 1;
  if (bars.series.size() > kMostSeries || bars.groups.size() > kMostBars / in_group)
    notes.emplace_back("The chart has room for only the first of these, and the table has all.");
  bars.series.resize(std::min(bars.series.size(), kMostSeries));
  bars.groups.resize(std::min(bars.groups.size(), kMostBars / in_group));
  for (Bars::Group& group : bars.groups) group.bars.resize(in_group);
  bool has_cut = false;
  Chart chart = draw(title, [&](Canvas& canvas) {
    BarPainter painter(bars, canvas);
    const double height = painter.paint();
    has_cut = has_cut || painter.has_cut;
    return height;
  });
  if (has_cut) notes.emplace_back("An arrow marks an interval that goes beyond the axis.");
  chart.note = join(notes, " ");
  return chart;
}

}  // namespace cnnbench::page
