#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/fold.hpp"
#include "results/page/chart/charts.hpp"

namespace cnnbench::page {
namespace {

using Points = std::vector<std::pair<double, double>>;

/// Each series has its own dashes and its own shape of mark, around a point.
constexpr std::array<const char*, kMostSeries> kDashes{"none",     "9 4", "2 3",
                                                       "12 3 2 3", "5 2", "1 6"};
constexpr std::array<const char*, kMostSeries> kShapes{"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0",
                                                       "m-4 -4h8v8h-8z",
                                                       "m0 -5l5 9h-10z",
                                                       "m0 -5l5 5l-5 5l-5 -5z",
                                                       "m0 5l5 -9h-10z",
                                                       "m-2 -5h4v10h-4z"};

void add_marks(Canvas& canvas, const Points& points, const char* shape, const std::string& style) {
  std::string path;
  for (const auto& [x, y] : points) path += fmt::format("M{:.1f} {:.1f}{}", x, y, shape);
  canvas.add(fmt::format(R"(<path d="{}" {}/>)", path, style));
}

void add_line(Canvas& canvas, Line::Style style, std::size_t series, const Points& points,
              const Points& marked) {
  using enum Line::Style;
  if (style == kCrosses)
    return add_marks(canvas, marked, "m-4 -4l8 8m0 -8l-8 8",
                     fmt::format(R"(stroke="{}" stroke-width="2")", colour_of(5)));
  if (style == kDots)
    return add_marks(canvas, marked, "h0",
                     fmt::format(R"(stroke="{}" stroke-width="{}" stroke-linecap="round")",
                                 colour_of(0), points.size() > canvas.width / 5 ? 4 : 7));
  std::string path;
  for (const auto& [x, y] : points)
    path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', x, y);
  canvas.add(fmt::format(
      R"(<path d="{}" fill="none" stroke="{}" stroke-width="{}" stroke-dasharray="{}"/>)", path,
      style == kJoined ? colour_of(series) : "currentColor", style == kJoined ? 2.5 : 1.5,
      style == kJoined  ? kDashes.at(series)
      : style == kGuide ? "5 5"
                        : "none"));
  if (style == kJoined && marked.size() <= 32)
    add_marks(canvas, marked, kShapes.at(series), fmt::format(R"(fill="{}")", colour_of(series)));
}

Axis axis_of(const Lines& lines, double Points::value_type::*part, Axis::Kind kind, bool from_zero,
             int steps) {
  double least = from_zero ? 0 : INFINITY;
  double most = -INFINITY;
  for (const Line& line : lines.lines) {
    for (const auto& point : line.points) {
      least = std::min(least, point.*part);
      most = std::max(most, point.*part);
    }
  }
  // A point on the very edge would be taken for part of the axis.
  const double margin = part == &Points::value_type::second && !from_zero ? (most - least) / 25 : 0;
  return {kind, std::max(std::min(0.0, least), least - margin), most + margin, steps};
}

double paint_lines(const Lines& lines, Canvas& canvas) {
  const Axis across = axis_of(lines, &Points::value_type::first, lines.x_kind, false,
                              !canvas.is_narrow()                 ? 10
                              : lines.x_kind == Axis::Kind::kDays ? 3
                                                                  : 4);
  const Axis up =
      axis_of(lines, &Points::value_type::second, Axis::Kind::kNumbers, lines.from_zero, 6);
  double top =
      canvas.legend(each(lines.lines, &Line::name), [&](std::size_t i, double x, double y) {
        add_line(canvas, lines.lines[i].style, i, {{x, y}, {x + 24, y}}, {{x + 12, y}});
      });
  canvas.text(0, top + 14, lines.y_title);
  top += lines.marks.empty() ? 30 : 46;
  const double left = 12 + std::ranges::max(each(up.ticks, [&](const auto& tick) {
                        return canvas.width_of(tick.second);
                      }));
  const double right = canvas.width - 26;
  const double bottom = top + (canvas.is_narrow() ? 190 : 280);
  const auto x_of = [&](double x) { return std::lerp(left, right, across.share(x)); };
  const auto y_of = [&](double y) { return std::lerp(bottom, top, up.share(y)); };
  for (const auto& [value, text] : up.ticks) {
    canvas.grid(left, y_of(value), right, y_of(value));
    canvas.text(left - 8, y_of(value) + 5, text, Canvas::Align::kRight);
  }
  const auto centred = [&](double x, double y, const std::string& text) {
    const double half = canvas.width_of(text) / 2 + 1;
    canvas.text(std::max(half, std::min(x, canvas.width - half)), y, text, Canvas::Align::kCentre);
    return x + 2 * half;
  };
  for (const auto& [value, text] : across.ticks) {
    canvas.rule(x_of(value), bottom, x_of(value), bottom + 5);
    centred(x_of(value), bottom + 21, text);
  }
  canvas.rule(left, bottom, right, bottom);
  centred((left + right) / 2, bottom + 42, lines.x_title);
  for (double free = 0; const auto& [value, text] : lines.marks) {
    canvas.rule(x_of(value), top - 6, x_of(value), bottom, R"(stroke-dasharray="2 3")");
    if (x_of(value) >= free) free = centred(x_of(value), top - 11, text);
  }
  for (std::size_t i = 0; i < lines.lines.size(); ++i) {
    const Points points = each(lines.lines[i].points, [&](const auto& point) {
      return std::pair{x_of(point.first), y_of(point.second)};
    });
    add_line(canvas, lines.lines[i].style, i, points, points);
  }
  return bottom + 50;
}

}  // namespace

Chart line_chart(const std::string& title, Lines lines) {
  std::erase_if(lines.lines, [](const Line& line) { return line.points.empty(); });
  const auto joined = std::ranges::count(lines.lines, Line::Style::kJoined, &Line::style);
  std::size_t seen = 0;
  std::erase_if(lines.lines, [&](const Line& line) {
    return line.style == Line::Style::kJoined && ++seen > kMostSeries;
  });
  Chart chart = draw(title, [&](Canvas& canvas) { return paint_lines(lines, canvas); });
  if (seen > kMostSeries)
    chart.note = fmt::format("The chart has room for the first {} of {}.", kMostSeries, joined);
  return chart;
}

}  // namespace cnnbench::page
