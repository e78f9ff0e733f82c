#include "run/campaign/utilisation.hpp"

#include "engine/plan/cost.hpp"
#include "run/matrix/network.hpp"
#include "system/published_peaks.hpp"

namespace cnnbench {
namespace {

/// Of all the cell's GPUs, if the worker names them, they are alike, and they did all the work.
std::optional<double> published_peak_of(const Cell& cell, const Facts& engine) {
  const std::string name = engine.text("device_name");
  const auto cards = engine.get<std::vector<Facts>>("gpus").value_or(std::vector<Facts>());
  const bool mixed =
      engine.find("mixed_devices") != nullptr || std::ranges::any_of(cards, [&](const Facts& card) {
        return card.get<std::string>("name").value_or(name) != name;
      });
  const auto tflops =
      published_tflops(name, cell.recipe.precision, engine.get<int>("compute_units").value_or(0));
  if (!tflops || mixed || cell.device.device != Device::kGpu || cell.device.hybrid) return {};
  return *tflops * cell.device.count();
}

}  // namespace

// The work is that of direct convolution, whatever the engine really does.
void add_utilisation(const Cell& cell, const Record& record, Result& result) {
  const Run& last = record.runs.back();
  const auto published = published_peak_of(cell, last.provenance.engine);
  if (!published && !record.peak_flops) return;
  const ModelAccount model = model_in(last, cell);
  const double of_sample = cell.user_model.empty()
                               ? flops_per_image(graph_of(cell), cell.recipe.mode)
                               : model.flops_per_sample.value_or(0);
  if (!cell.user_model.empty() && of_sample <= 0) return;
  const double flops = *result.rate / static_cast<double>(model.per_sample) * of_sample;
  if (record.peak_flops) {
    result.percent_of_peak = 100 * flops / *record.peak_flops;
    result.peak_gflops = *record.peak_flops / 1e9;
  }
  result.published_peak_tflops = published;
  if (published) result.mfu = flops / (1e12 * *published);
}

}  // namespace cnnbench
