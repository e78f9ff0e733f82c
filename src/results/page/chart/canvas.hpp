#pragma once

#include <functional>
#include <string>
#include <vector>

#include "results/page/document.hpp"

namespace cnnbench::page {

constexpr std::size_t kMostSeries = 6;
/// From Okabe and Ito's palette, which the colour-blind can tell apart.
const char* colour_of(std::size_t series);

/// An SVG picture, which takes its ink from the page.
class Canvas {
 public:
  enum class Align { kLeft, kCentre, kRight };
  static constexpr double kLine = 19;  ///< the height of a line of text

  explicit Canvas(double own_width) : width(own_width) {}

  bool is_narrow() const { return width < 500; }
  /// In a wide font, since the reader's is not known.
  double width_of(std::string_view text) const;

  void add(const std::string& markup) { content_ += markup; }
  /// Cut to `room`, or else to the picture's edge.
  void text(double x, double y, const std::string& text, Align align = Align::kLeft,
            double room = 0, const char* style = "");
  void rule(double x1, double y1, double x2, double y2, const char* style = "");
  void grid(double x1, double y1, double x2, double y2) {
    rule(x1, y1, x2, y2, R"(opacity=".16")");
  }
  void box(double x, double y, double wide, double high, const char* colour, double opacity = 1);
  /// `sample(i, x, y)` draws the sign of name `i`, 24 wide. Returns the height.
  double legend(const std::vector<std::string>& names,
                const std::function<void(std::size_t, double, double)>& sample);

  std::string svg(const std::string& title, double height) const;

  const double width;

 private:
  double font_size() const { return is_narrow() ? 13 : 14; }

  std::string content_;
};

/// `paint` returns the height that it has used.
Chart draw(const std::string& title, const std::function<double(Canvas&)>& paint);

}  // namespace cnnbench::page
