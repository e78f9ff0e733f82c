#include <fmt/format.h>

#include <array>
#include <cmath>

#include "results/page/chart/charts.hpp"

namespace cnnbench::page {

Chart heat_map(const std::string& title,
               const std::vector<std::pair<std::string, double>>& squares) {
  return draw(title, [&](Canvas& canvas) {
    constexpr double kSide = 38;
    double x = 0;
    double y = 0;
    for (const auto& [name, value] : squares) {
      if (x + kSide > canvas.width) {
        x = 0;
        y += kSide + Canvas::kLine;
      }
      const double load = std::clamp(value, 0.0, 1.0);
      canvas.box(x, y, kSide - 2, kSide - 2, colour_of(4), 0.08 + 0.62 * load);
      canvas.text(x + kSide / 2 - 1, y + 23, fmt::format("{:.0f}", 100 * load),
                  Canvas::Align::kCentre);
      canvas.text(x + kSide / 2 - 1, y + kSide + 10, name, Canvas::Align::kCentre, 0,
                  R"(font-size="11")");
      x += kSide;
    }
    return y + kSide + Canvas::kLine;
  });
}

Chart pair_map(const std::string& title, const std::vector<std::string>& names,
               const std::vector<double>& shares, const std::vector<bool>& crossed) {
  return draw(title, [&](Canvas& canvas) {
    double margin = 0;
    for (const std::string& name : names)
      margin = std::max(margin, std::min(110.0, canvas.width_of(name) + 8));
    const std::size_t count = names.size();
    const double side = std::min(56.0, (canvas.width - margin) / static_cast<double>(count));
    const auto at = [&](std::size_t i) { return margin + side * static_cast<double>(i); };
    const auto square = [&](double x, double y, double size, double share) {
      canvas.box(x, y, size, size, colour_of(5), 0.1 + 0.9 * std::clamp(1 - share, 0.0, 1.0));
    };
    const auto cross = [&](double x, double y, double size) {
      canvas.rule(x, y, x + size, y + size);
      canvas.rule(x + size, y, x, y + size);
    };
    const double y =
        canvas.legend({"the usual", "half of it", "a tenth of it", "at fault"},
                      [&](std::size_t i, double x, double middle) {
                        i < 3 ? square(x + 8, middle - 8, 16, std::array{1.0, 0.5, 0.1}.at(i))
                              : cross(x + 10, middle - 6, 12);
                      });
    canvas.add(fmt::format(R"svg(<g transform="translate(0 {})">)svg", y));
    for (std::size_t i = 0; i < count; i += static_cast<std::size_t>(std::ceil(16 / side))) {
      const double middle = at(i) + side / 2 + 4;
      canvas.text(margin - 5, middle, names[i], Canvas::Align::kRight);
      canvas.text(5 - margin, middle, names[i], Canvas::Align::kLeft, margin - 5,
                  R"svg(transform="rotate(-90)")svg");
    }
    for (std::size_t i = 0; i < shares.size(); ++i) {
      if (!std::isnan(shares[i])) square(at(i % count), at(i / count), 0.94 * side, shares[i]);
      if (crossed[i]) cross(at(i % count) + 0.2 * side, at(i / count) + 0.2 * side, 0.54 * side);
    }
    canvas.add("</g>");
    return y + at(count) + 4;
  });
}

}  // namespace cnnbench::page
