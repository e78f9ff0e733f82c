#include "results/page/chart/canvas.hpp"

#include <fmt/format.h>

#include <array>

#include "base/text.hpp"

namespace cnnbench::page {

const char* colour_of(std::size_t series) {
  constexpr std::array<const char*, kMostSeries> kColours{"#0072b2", "#e69f00", "#009e73",
                                                          "#cc79a7", "#56b4e9", "#d55e00"};
  return kColours.at(series % kMostSeries);
}

double Canvas::width_of(std::string_view text) const {
  double ems = 0;
  for (const unsigned char c : text) {
    const bool is_thin =
        std::string_view(" .,:;()/-iljtfr").find(static_cast<char>(c)) != std::string::npos;
    const bool is_broad = c >= 0xC0 || c == 'm' || c == 'w' || c == 'M' || c == 'W' || c == '%';
    if ((c & 0xC0U) != 0x80)
      ems += is_thin ? 0.4 : is_broad ? 1 : std::isupper(c) != 0 ? 0.76 : 0.64;
  }
  return ems * font_size();
}

void Canvas::text(double x, double y, const std::string& text, Align align, double room,
                  const char* style) {
  if (room == 0)
    room = align == Align::kLeft    ? width - x
           : align == Align::kRight ? x
                                    : 2 * std::min(x, width - x);
  std::string shown = text;
  // The middle gives way, since names that are alike differ at one of their ends.
  for (std::size_t kept = std::min<std::size_t>(text.size() / 2, 100);
       width_of(shown) > room && kept > 0; --kept) {
    std::string_view end = std::string_view(text).substr(text.size() - kept);
    while (!end.empty() && valid_utf8_length(end) == 0) end.remove_prefix(1);
    shown = fmt::format("{}…{}", text.substr(0, valid_utf8_length(text.substr(0, kept))), end);
  }
  content_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}"{} {}>{}{}</text>)", x, y,
                          align == Align::kLeft    ? ""
                          : align == Align::kRight ? R"( text-anchor="end")"
                                                   : R"( text-anchor="middle")",
                          style, shown == text ? "" : "<title>" + escape_markup(text) + "</title>",
                          escape_markup(shown));
}

void Canvas::rule(double x1, double y1, double x2, double y2, const char* style) {
  content_ += fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="currentColor" {}/>)",
                          x1, y1, x2, y2, style);
}

void Canvas::box(double x, double y, double wide, double high, const char* colour, double opacity) {
  content_ += fmt::format(
      R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}" fill-opacity="{:.2f}"/>)",
      x, y, wide, high, colour, opacity);
}

double Canvas::legend(const std::vector<std::string>& names,
                      const std::function<void(std::size_t, double, double)>& sample) {
  constexpr double kSample = 30;
  double x = 0;
  double y = kLine;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (x > 0 && x + kSample + width_of(names[i]) > width) {
      x = 0;
      y += kLine + 2;
    }
    sample(i, x, y - 10);
    text(x + kSample, y - 5, names[i]);
    x += kSample + width_of(names[i]) + 18;
  }
  return names.empty() ? 0 : y + 8;
}

std::string Canvas::svg(const std::string& title, double height) const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{}" viewBox="0 0 {} {:.0f}" font-family="system-ui,sans-serif" font-size="{}" fill="currentColor">{}</svg>)"
      "\n",
      escape_markup(title), width, height, font_size(), content_);
}

Chart draw(const std::string& title, const std::function<double(Canvas&)>& paint) {
  const auto at = [&](double width) {
    Canvas canvas(width);
    const double height = paint(canvas);
    return canvas.svg(title, height);
  };
  return {title, at(920), at(348)};
}

}  // namespace cnnbench::page
