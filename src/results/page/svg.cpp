#include "results/page/svg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "results/page/document.hpp"

namespace cnnbench::page {
namespace {

constexpr double kWidth = 460;
// From Okabe and Ito's palette, which the colour-blind can tell apart.
constexpr std::array kColours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"};
constexpr std::array kDashes{"none", "7 4", "2 3", "10 3 2 3", "4 2", "1 5"};

std::string frame(double height, const std::string& content) {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="0 0 {} {:.0f}" font-family="system-ui,sans-serif" font-size="13" fill="currentColor">{}</svg>)"
      "\n",
      kWidth, height, content);
}

std::string label(double x, double y, const std::string& text, std::size_t longest,
                  const char* style = "") {
  const std::string_view start = std::string_view(text).substr(0, longest);
  const std::string shown =
      text.size() > longest ? std::string(start.substr(0, valid_utf8_length(start))) + "…" : text;
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)", x, y, style,
                     escape_markup(shown));
}

std::string rule(double x1, double y1, double x2, double y2, const char* style = "") {
  return fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="currentColor" {}/>)", x1, y1,
                     x2, y2, style);
}

constexpr auto kRight = R"(text-anchor="end")";

}  // namespace

std::string bar_chart(const std::vector<Bar>& bars, double mark) {
  constexpr double kLeft = 165;
  constexpr double kRow = 19;
  double most = mark;
  for (const Bar& bar : bars) most = std::max({most, bar.value, std::min(bar.high, 2 * bar.value)});
  const auto x = [&](double value) {
    return kLeft + (kWidth - kLeft - 65) * std::min(1.0, most > 0 ? value / most : 0);
  };
  std::map<std::string, std::size_t> colours;
  std::string content;
  double y = 0;
  for (std::size_t i = 0; i < bars.size(); ++i) {
    const auto& [group, name, value, low, high] = bars[i];
    if (!group.empty() && (i == 0 || group != bars[i - 1].group))
      content += label(0, (y += kRow + 3) - 5, group, 60, R"(font-weight="600")");
    const std::size_t colour =
        group.empty() ? 0 : colours.emplace(name, colours.size()).first->second;
    content +=
        label(kLeft - 6, y + 13, name, 23, kRight) +
        fmt::format(R"(<rect x="{}" y="{:.1f}" width="{:.1f}" height="14" rx="2" fill="{}"/>)",
                    kLeft, y + 1, x(value) - kLeft, kColours.at(colour % kColours.size()));
    if (low > 0)
      content += rule(x(low), y + 8, x(high), y + 8) + rule(x(low), y + 4, x(low), y + 12) +
                 rule(x(high), y + 4, x(high), y + 12);
    content += label(x(std::max(value, high)) + 5, y + 13, format_figure(value), 12);
    y += kRow;
  }
  if (mark > 0) content += rule(x(mark), 0, x(mark), y, R"(stroke-dasharray="3 3" opacity=".6")");
  return frame(y + 4, content);
}

std::string line_chart(const std::vector<Series>& series, const std::string& x_title,
                       const std::vector<std::string>& ends) {
  constexpr double kLeft = 60;
  constexpr double kBottom = 170;
  double first = series.at(0).points.at(0).first;
  double last = first;
  double most = 1e-9;
  for (const Series& line : series) {
    for (const auto& [x, y] : line.points) {
      first = std::min(first, x);
      last = std::max(last, x);
      most = std::max(most, y);
    }
  }
  std::string content;
  for (const double share : {0.0, 0.5, 1.0}) {
    const double y = kBottom - 160 * share;
    content += rule(kLeft, y, kWidth - 5, y, R"(opacity=".25")") +
               label(kLeft - 6, y + 4, share > 0 ? format_figure(most * share) : "0", 9, kRight);
  }
  content +=
      label(kLeft, kBottom + 17, ends.empty() ? fmt::format("{:g}", first) : ends.front(), 20) +
      label(kWidth - 5, kBottom + 17, ends.empty() ? fmt::format("{:g}", last) : ends.back(), 20,
            kRight) +
      label((kLeft + kWidth) / 2, kBottom + 17, x_title, 30, R"(text-anchor="middle")");
  double legend = kBottom + 22;
  for (std::size_t i = 0; i < series.size(); ++i) {
    const std::string style =
        fmt::format(R"(fill="none" stroke-width="2.5" stroke="{}" stroke-dasharray="{}")",
                    kColours.at(i % kColours.size()), kDashes.at(i % kDashes.size()));
    std::string points;
    for (const auto& [x, y] : series[i].points) {
      points += fmt::format(
          "{:.1f},{:.1f} ",
          kLeft + (kWidth - 5 - kLeft) * (last > first ? (x - first) / (last - first) : 0),
          kBottom - 160 * y / most);
    }
    legend += 17;
    content += fmt::format(R"(<polyline points="{0}" {1}/><path d="M{2} {3:.0f}h30" {1}/>)", points,
                           style, kLeft, legend - 4) +
               label(kLeft + 38, legend, series[i].name, 52);
  }
  return frame(legend + 6, content);
}

std::string heat_map(const std::vector<std::pair<std::string, double>>& squares) {
  constexpr double kSide = kWidth / 16;
  std::string content;
  double y = 0;
  for (std::size_t i = 0; i < squares.size(); ++i) {
    const double x = kSide * static_cast<double>(i % 16);
    if (i > 0 && i % 16 == 0) y += kSide + 14;
    const double load = std::clamp(squares[i].second, 0.0, 1.0);
    content +=
        fmt::format(
            R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="3" fill="{}" fill-opacity="{:.2f}"/>)",
            x, y, kSide - 2, kSide - 2, kColours[4], 0.08 + 0.62 * load) +
        label(x + kSide / 2 - 1, y + 18, fmt::format("{:.0f}", 100 * load), 4,
              R"(text-anchor="middle" font-size="12")") +
        label(x + kSide / 2 - 1, y + kSide + 9, squares[i].first, 4,
              R"(text-anchor="middle" font-size="10")");
  }
  return frame(y + kSide + 14, content);
}

std::string pair_map(const std::vector<std::string>& names, const std::vector<double>& shares,
                     const std::vector<bool>& crossed) {
  constexpr double kMargin = 100;
  const std::size_t count = names.size();
  const double side = std::min(44.0, (kWidth - kMargin) / static_cast<double>(count));
  const auto at = [&](std::size_t i) { return kMargin + side * static_cast<double>(i); };
  const auto square = [&](double x, double y, double size, double share) {
    return fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}" fill-opacity="{:.2f}"/>)",
        x, y, size, size, kColours[5], 0.1 + 0.9 * std::clamp(1 - share, 0.0, 1.0));
  };
  const auto cross = [&](double x, double y, double size) {
    return rule(x, y, x + size, y + size) + rule(x + size, y, x, y + size);
  };
  std::string content;
  for (std::size_t i = 0; i < count; i += static_cast<std::size_t>(std::ceil(14 / side))) {
    const double middle = at(i) + side / 2 + 4;
    content += label(kMargin - 5, middle, names[i], 13, kRight) +
               label(5 - kMargin, middle, names[i], 13, R"svg(transform="rotate(-90)")svg");
  }
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (!std::isnan(shares[i]))
      content += square(at(i % count), at(i / count), 0.94 * side, shares[i]);
    if (crossed[i])
      content += cross(at(i % count) + 0.2 * side, at(i / count) + 0.2 * side, 0.54 * side);
  }
  const double y = at(count) + 8;
  double x = 0;
  for (const auto& [share, text] : {std::pair{1.0, "usual"}, {0.5, "half"}, {0.1, "a tenth"}}) {
    content += square(x, y, 14, share) + label(x + 19, y + 12, text, 9);
    x += 80;
  }
  return frame(y + 20, content + cross(x + 2, y + 2, 10) + label(x + 19, y + 12, "at fault", 9));
}

}  // namespace cnnbench::page
