#include "results/page/sections/sections.hpp"

namespace cnnbench::page {
namespace {

/// The fastest result for each count of devices.
using Sizes = std::map<std::int64_t, const Result*>;

std::vector<Sizes> sizes_on(const System& system, const std::string& device) {
  std::vector<Sizes> all;
  for (const Benchmark& benchmark : find_benchmarks({entrant_of(system)})) {
    std::map<std::string, Sizes> lines;
    for (const Result* cell : benchmark.cells[0]) {
      if (cell->ok() && cell->device == device && cell->device_count > 0)
        lines[benchmark_name(*cell) + "\n" + cell->toolchain].emplace(*cell->device_count, cell);
    }
    std::ranges::move(values_in(lines), std::back_inserter(all));
  }
  std::erase_if(all, [](const Sizes& sizes) { return sizes.size() < 2; });
  return all;
}

}  // namespace

void add_scaling(const System& system, Document& page) {
  for (const auto& [device, noun] : {std::pair{"gpu", "GPU"}, {"cpu", "core"}}) {
    Lines lines{capitalised(noun) + "s",
                fmt::format("Speed-up over one {}", noun),
                {},
                Axis::Kind::kCounts};
    Table table =
        make_table(fmt::format("Scaling over the {}s of {}", noun, system.name),
                   {"Benchmark", "Software", "Devices"}, {"Rate", "Speed-up", "% of the ideal"});
    double widest = 1;
    bool starts_higher = false;
    for (const Sizes& sizes : sizes_on(system, device)) {
      const auto& [fewest, base] = *sizes.begin();
      starts_higher = starts_higher || fewest > 1;
      Line& line =
          lines.lines.emplace_back(Line{benchmark_name(*base) + " with " + base->toolchain});
      for (const auto& [count, result] : sizes) {
        const Estimate ratio = shown_ratio(*base, *result);
        const double speed_up = ratio.value * static_cast<double>(fewest);
        line.points.emplace_back(count, speed_up);
        widest = std::max(widest, static_cast<double>(count));
        table.body.push_back(
            {{benchmark_name(*result)},
             {result->toolchain},
             {result->label},
             rate_field(*result),
             ratio_field(ratio),
             {fmt::format("{:.0f}", 100 * speed_up / static_cast<double>(count))}});
      }
    }
    if (lines.lines.empty()) continue;
    lines.lines.push_back({"the ideal", {{1, 1}, {widest, widest}}, Line::Style::kGuide});
    Chart chart = line_chart(fmt::format("Speed-up on {} against the ideal", system.name), lines);
    if (starts_higher)
      chart.note +=
          fmt::format(" A line that starts above one {} is drawn from the ideal there.", noun);
    page.add(chart);
    page.add(table);
  }
}

}  // namespace cnnbench::page
