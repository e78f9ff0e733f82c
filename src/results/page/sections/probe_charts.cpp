#include "base/units.hpp"
#include "results/page/sections/sections.hpp"
#include "results/probes/link_verdict.hpp"

namespace cnnbench::page {
namespace {

/// Of many endpoints, neighbours share a square, which shows their worst pair.
Chart chart_of_links(const Result& result, const JudgedLinks& links) {
  constexpr std::size_t kMostSquares = 48;
  const LinkMatrix& matrix = links.matrix;
  const std::size_t in_square = divide_up(matrix.endpoints.size(), kMostSquares);
  std::vector<std::string> names;
  for (std::size_t end = 0; end < matrix.endpoints.size(); end += in_square)
    names.push_back(split(matrix.endpoints[end].name, '/').back());
  std::vector<double> shares(names.size() * names.size(), NAN);
  std::vector<bool> crossed(shares.size());
  for (std::size_t pair = 0; pair < matrix.a.size(); ++pair) {
    const std::size_t a = matrix.a[pair] / in_square;
    const std::size_t b = matrix.b[pair] / in_square;
    for (const std::size_t square : {a * names.size() + b, b * names.size() + a}) {
      shares[square] =
          std::fmin(shares[square], matrix.gb_per_second[pair] / links.verdict.usual_gb_per_second);
      if (links.verdict.fault_of_pair[pair] >= 0) crossed[square] = true;
    }
  }
  Chart chart =
      pair_map(fmt::format("Bandwidth between the pairs of {} with {}, against the usual {} GB/s",
                           result.component, result.toolchain,
                           figure_text(links.verdict.usual_gb_per_second)),
               names, shares, crossed);
  if (in_square > 1)
    chart.note = fmt::format("A square shows the worst of {0} by {0} pairs.", in_square);
  return chart;
}

}  // namespace

void add_probe_charts(const System& system, Document& page) {
  Lines sizes{"Size of the message", "Bus bandwidth in GB/s", {}, Axis::Kind::kBytes};
  std::size_t maps = 0;
  for (const Result& result : system.results) {
    if (!result.ok() || result.runs.empty() || !result.runs.back().probe) continue;
    if (result.runs.back().probe->links && ++maps <= kMostCharts) {
      if (const auto links = links_of(result)) page.add(chart_of_links(result, *links));
    }
    Line line{fmt::format("{} with {}", result.component, result.toolchain)};
    for (const auto& [bytes, seconds] : result.runs.back().probe->all_reduce)
      line.points.emplace_back(std::log2(bytes), bus_share(result.ranks.value_or(2)) *
                                                     static_cast<double>(bytes) / seconds / 1e9);
    if (!line.points.empty()) sizes.lines.push_back(line);
  }
  if (maps > kMostCharts)
    page.add(Paragraph{
        fmt::format("Only the first {} of {} maps of links are drawn, and links.csv has all.",
                    kMostCharts, maps),
        Paragraph::Kind::kNote});
  if (!sizes.lines.empty()) page.add(line_chart("The bandwidth of an all-reduce", sizes));
}

}  // namespace cnnbench::page
