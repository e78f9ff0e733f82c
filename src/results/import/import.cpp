#include "results/import/import.hpp"

#include "base/letters.hpp"
#include "results/folder/merge.hpp"
#include "results/folder/result_file.hpp"
#include "results/folder/tables.hpp"
#include "results/import/headings.hpp"
#include "results/logs/log.hpp"

namespace cnnbench {
namespace {

Result result_of(const LoggedRun& run, const fs::path& file) {
  const bool ok = run.status == Status::kOk;
  // For CIFAR-10, these two names mean other networks, which are far quicker.
  const bool namesake = run.on_cifar && (run.model == "alexnet" || run.model == "trivial");
  Result result{.engine = run.is_synthetic_benchmark ? "horovod"
                          : run.framework.empty()    ? ""
                                                     : "tf_cnn_benchmarks",
                .model = run.model + (namesake ? "_cifar10" : ""),
                .device = run.device,
                .device_name = run.device_name,
                .device_count = run.devices,
                .ranks = run.devices,
                .batch_size = run.batch_size,
                .global_batch_size = run.global_batch_size,
                .precision = run.precision,
                .mode = run.mode,
                .num_batches = run.num_batches,
                .status = run.status,
                .images_per_second = ok ? run.rate : std::nullopt,
                .time_seconds = run.wall_seconds,
                .final_loss = ok ? run.final_loss : std::nullopt,
                .peak_memory_mb = run.peak_memory_mb,
                .reason = run.reason,
                .optimizer = run.optimizer,
                .variable_update = run.variable_update,
                .data = run.data,
                .source = fmt::format("{}:{}", file.filename().string(), run.line),
                .unit = kImagesPerSecond,
                .reported_images_per_second = run.rate,
                .framework = run.framework};
  for (const std::string& warning : run.warnings) result.warnings.push_back(warning);
  // A log counts a whole CPU as one device, and says nothing of its cores.
  if (run.device == "cpu")
    result.label = run.devices > 1 ? fmt::format("CPU ranks{}", *run.devices) : "CPU";
  return result;
}

std::vector<Result> read_any(const fs::path& file, const TableHints& hints,
                             std::vector<std::string>& left_out) {
  std::vector<Result> results;
  try {
    for (const LoggedRun& run : read_log(file)) results.push_back(result_of(run, file));
  } catch (const Error& error) {
    throw InputError("{}", error.what());
  }
  // The reasons in our own table may quote a log.
  const bool named_table = to_lower(file.extension().string()) == ".csv" ||
                           to_lower(file.extension().string()) == ".tsv";
  Table table = results.empty() || named_table ? read_table(file, hints, left_out) : Table{};
  if (!table.results.empty()) return std::move(table.results);
  if (!results.empty()) return results;
  throw InputError(
      "{}:{}: found neither a benchmark's log nor a table of results{}. A table needs a `model` "
      "column and "
      "one such as `images_per_second`, or a column for each model",
      file.string(), table.line, table.lacks.empty() ? "" : ": " + table.lacks);
}

void fill(std::string& text, const std::string& otherwise) {
  if (text.empty()) text = otherwise;
}

void complete_device(Result& result) {
  const std::string label = to_lower(result.label);
  if (label.starts_with("cpux") || label.starts_with("gpux")) {
    fill(result.device, label.substr(0, 3));
    if (!result.device_count) result.device_count = parse_integer(split(label.substr(4), ' ')[0]);
  }
  std::string kind = result.device == "cpu"   ? "CPU"
                     : result.device == "gpu" ? "GPU"
                                              : result.device;
  fill(kind, "unknown");
  fill(result.label, result.device_count ? fmt::format("{}x{}", kind, *result.device_count) : kind);
}

Result complete(Result result, const ImportOptions& names) {
  result.imported = true;
  fill(result.model, "unknown");
  result.model = known_model(result.model).value_or(result.model);
  fill(result.system, names.system.value_or(""));
  fill(result.toolchain,
       names.toolchain.value_or(result.framework.empty() ? "unknown" : result.framework));
  complete_device(result);
  restore_position(result);

  copy_image_rates(result);
  if (!result.ok()) result.ci_low = result.ci_high = std::nullopt;
  return result;
}

/// Letters of any script stay. A file system takes 255 bytes, and `arrange` may add a number.
std::string folder_name_part(std::string_view text) {
  constexpr std::size_t kLongest = 40;
  const std::string name = only_letters(text, "_-.", "_");
  const bool is_ascii = std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; });
  const std::string_view start =
      std::string_view(name).substr(0, is_ascii ? kLongest : 2 * kLongest);
  return std::string(start.substr(0, valid_utf8_length(start)));
}

void name_cells(std::vector<Result>& results) {
  const bool one_system =
      std::ranges::count(results, results.at(0).system, &Result::system) == std::ssize(results);
  for (Result& result : results) {
    const bool adds_system = result.cell.empty() && !one_system && !result.system.empty();
    fill(result.cell, fmt::format("{}-{}-{}", result.model, result.label, result.toolchain));
    result.cell = "cell-" + folder_name_part(result.cell);
    if (adds_system) result.cell += "-" + folder_name_part(result.system);
  }
}

}  // namespace

Imported import_results(const std::vector<fs::path>& files, const ImportOptions& options) {
  Imported imported;
  for (const fs::path& file : files) {
    for (Result& result : read_any(file, options.tables, imported.left_out))
      imported.results.push_back(complete(std::move(result), options));
  }
  if (!files.empty()) name_cells(imported.results);
  arrange(imported.results);
  return imported;
}

}  // namespace cnnbench
