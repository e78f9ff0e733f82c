#include "base/units.hpp"
#include "results/page/sections.hpp"
#include "results/page/svg.hpp"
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
  return {fmt::format("Bandwidth between the pairs of {} with {}, against the usual {} GB/s{}",
                      result.component, result.toolchain,
                      figure_text(links.verdict.usual_gb_per_second),
                      in_square > 1
                          ? fmt::format("; a square shows the worst of {0} by {0} pairs", in_square)
                          : ""),
          pair_map(names, shares, crossed)};
}

Chart chart_of_sizes(const Result& result, const std::vector<MessageTime>& times) {
  Series line{fmt::format("{} with {}", result.component, result.toolchain)};
  for (const auto& [bytes, seconds] : times)
    line.points.emplace_back(std::log2(bytes), bus_share(result.ranks.value_or(2)) *
                                                   static_cast<double>(bytes) / seconds / 1e9);
  return {"Bus bandwidth of an all-reduce, in GB/s",
          line_chart({line}, "message size, doubling",
                     {format_bytes(static_cast<double>(times.front().bytes)),
                      format_bytes(static_cast<double>(times.back().bytes))})};
}

}  // namespace

std::vector<Chart> probe_charts_of(const System& system) {
  std::vector<Chart> charts;
  for (const Result& result : system.results) {
    if (!result.ok() || result.runs.empty() || !result.runs.back().probe) continue;
    if (const auto links = links_of(result)) charts.push_back(chart_of_links(result, *links));
    if (const auto& times = result.runs.back().probe->all_reduce; !times.empty())
      charts.push_back(chart_of_sizes(result, times));
  }
  return charts;
}

}  // namespace cnnbench::page
