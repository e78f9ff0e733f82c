#include "results/page/words.hpp"

#include <map>
#include <regex>

#include "results/history/series.hpp"

namespace cnnbench::page {
namespace {

const std::map<std::string, std::string>& known_words() {
  static const std::map<std::string, std::string> kWords{// Probes and health checks
                                                         {"gemm", "matrix products"},
                                                         {"all_reduce", "all-reduce"},
                                                         {"host_to_device", "copies"},
                                                         {"edac", "memory errors"},
                                                         {"numa_memory", "memory size"},
                                                         {"cpu_online", "CPUs online"},
                                                         {"gpu_ecc", "GPU memory errors"},
                                                         {"gpu_xid", "GPU driver errors"},
                                                         {"pcie", "PCIe"},
                                                         {"infiniband", "InfiniBand"},
                                                         {"nvlink", "NVLink"},
                                                         // Settings and facts
                                                         {"su_rates", "the site's rates"},
                                                         {"num_batches", "timed steps"},
                                                         {"num_warmup_batches", "warm-up steps"},
                                                         {"num_classes", "classes"},
                                                         {"variable_update", "gradient sharing"},
                                                         {"probe_mb", "size in MiB"},
                                                         {"graph_hash", "network"},
                                                         {"source_hash", "model code"},
                                                         {"device_name", "device"},
                                                         {"intra_threads", "threads"},
                                                         {"inter_threads", "thread pools"},
                                                         {"ranks", "processes"},
                                                         {"LOADEDMODULES", "modules"},
                                                         {"onednn", "oneDNN"},
                                                         {"cudnn", "cuDNN"},
                                                         {"cublas", "cuBLAS"},
                                                         {"miopen", "MIOpen"},
                                                         {"python", "Python"},
                                                         {"os", "operating system"},
                                                         {"build", "compiler"},
                                                         {"memory_gib", "memory in GiB"},
                                                         {"clock_limit_khz", "clock limit in kHz"},
                                                         {"nvidia_driver", "NVIDIA driver"},
                                                         {"amdgpu_driver", "AMD driver"},
                                                         {"no_turbo", "turbo disabled"},
                                                         {"native", "cnnbench"},
                                                         {"pytorch", "PyTorch"},
                                                         {"tensorflow", "TensorFlow"},
                                                         {"jax", "JAX"},
                                                         // Statuses
                                                         {"timeout", "timed out"},
                                                         {"unavailable", "not available"},
                                                         {"incomplete", "not finished"},
                                                         // Kinds of operation
                                                         {"conv", "convolution"},
                                                         {"norm", "batch norm"},
                                                         {"norm_replay", "batch norm, recomputed"},
                                                         {"gate", "ReLU and bias gradient"},
                                                         {"sum", "sums and ReLU"},
                                                         {"slice", "concatenation gradient"},
                                                         {"update", "weight update"},
                                                         {"dense", "dense layer"},
                                                         {"pad_channels", "channel padding"},
                                                         {"concat", "concatenation"}};
  return kWords;
}

std::string counted(const std::string& count, const std::string& noun, const char* plural = "s") {
  return count + " " + noun + (count == "1" ? "" : plural);
}

/// A label that the user chose stays as it is.
std::string label_in_words(const std::string& label) {
  std::string text;
  for (const std::string& word : split(replace_all(label, "+CPU", " +CPU"), ' ')) {
    const std::size_t digits = std::min(word.find_first_of("0123456789"), word.size());
    const std::string number = word.substr(digits);
    const std::map<std::string, std::string> parts{
        {"CPUx", counted(number, "CPU core")},
        {"GPUx", counted(number, "GPU")},
        {"+CPU", " and the CPU"},
        {"nodes", " on " + counted(number, "node")},
        {"ranks", " in " + counted(number, "process", "es")},
        {"intra", ", " + counted(number, "thread")},
        {"inter", " in each of " + counted(number, "pool")},
        {"id", " (number " + number + ")"},
        {"#", " (variant " + number + ")"}};
    const auto part = parts.find(word.substr(0, digits));
    if (part == parts.end() || text.empty() != part->first.ends_with("PUx") ||
        number.find_first_not_of("0123456789,-") != std::string::npos)
      return label;
    text += part->second;
  }
  return text;
}

}  // namespace

void make_public(Result& result) {
  result.label = label_in_words(result.label);
  if (result.toolchain == "native") result.toolchain = words_for(result.toolchain);
  std::erase_if(result.swept, [](const auto& entry) { return entry.second.empty(); });
  for (auto& entry : result.swept) entry.first = words_for(entry.first);
  static const std::regex kJob(R"(\{(.*), epochs: (.*)\})");
  static const std::regex kSize(R"((\w+): ([^,]+))");
  if (std::smatch job; result.job.size() < 200 && std::regex_match(result.job, job, kJob))
    result.job = counted(job[2], "epoch") + " of " +
                 replace_all(std::regex_replace(job.str(1), kSize, "$2 $1"), ",", " or");
}

std::string words_for(const std::string& name) {
  if (const auto known = known_words().find(name); known != known_words().end())
    return known->second;
  if (to_lower(name) != name) return name;  // a variable of the environment
  static const std::vector<std::string> kCapitals =
      split("gpu cpu numa bios cuda nccl hip xpu", ' ');
  std::vector<std::string> words = split(name, '_');
  for (std::string& word : words) {
    if (std::ranges::count(kCapitals, word) > 0) {
      for (char& c : word) c = static_cast<char>(std::toupper(c));
    } else if (word == "conv" || word == "pcie" || word == "infiniband") {
      word = known_words().at(word);
    }
  }
  return join(words, " ");
}

std::string in_words(const std::string& sentence) {
  static const std::vector<std::string> kNames = split(
      "gemm all_reduce host_to_device memory_bandwidth edac numa_memory cpu_online cpu_governor "
      "gpu_ecc gpu_xid "
      "gpu_throttling gpu_remapped_rows pcie_errors infiniband_errors pcie infiniband nvlink "
      "su_rates out_of_memory image_size num_classes "
      "sequence_length graph_hash source_hash all_reduce_precision probe_mb",
      ' ');
  std::vector<std::string> words = split(sentence, ' ');
  for (std::string& word : words) {
    const std::size_t end = word.find_last_not_of(".,:;)") + 1;
    if (std::ranges::count(kNames, word.substr(0, end)) > 0)
      word.replace(0, end, words_for(word.substr(0, end)));
  }
  return join(words, " ");
}

std::string benchmark_name(const Result& result) {
  std::string name = result.is_probe() ? words_for(result.model) : result.model;
  for (const auto& [key, value] : result.swept) {
    name += key == "component" || key == "precision" ? ", " + value
                                                     : fmt::format(", {} {}", key, value);
  }
  return name;
}

std::string setup_name(const Result& result) {
  return result.label + (result.toolchain == "unknown" ? "" : " with " + result.toolchain);
}

std::string full_name(const Result& result) {
  return benchmark_name(result) + " on " + setup_name(result);
}

std::string source_of(const Result& result) {
  const std::size_t colon = result.source.rfind(':');
  const bool has_line =
      colon != std::string::npos && parse_integer(result.source.substr(colon + 1));
  return result.source.substr(0, has_line ? colon : std::string::npos);
}

std::string absence_of(const Result& result) {
  const std::string status = words_for(name_of(result.status));
  const std::string cause = split(result.reason, ';')[0];
  const bool is_plain = cause.size() < 80 && cause.find_first_of("_/`\n") == std::string::npos;
  return result.status == Status::kUnavailable && is_plain && !cause.empty() ? status + ": " + cause
                                                                             : status;
}

std::string caveat_of(const std::string& warning) {
  if (history::is_disturbance(warning))
    return "Something else held the machine back, so the rate may be too low";
  static const ByName<std::string> kCaveats{
      {"the interval is wider", ""},
      {"gives no interval", ""},
      {"no percent_of_peak", ""},
      {"no hours_to_train", ""},
      {"FLOPs are unknown", ""},
      {"corrected_errors:", ""},
      {"input_bound:", "Reading the data limited the rate"},
      {"page cache", "Some of the data came from memory, so the rate does not measure the storage"},
      {"no warm-up", "The time to start up is part of the rate"},
      {"emulates", "The processor only emulates this precision"},
      {"unverified:", "The script does not confirm all of its settings"},
      {"slow_link:", "A link was slower than it should be"}};
  for (const auto& [sign, caveat] : kCaveats) {
    if (warning.find(sign) != std::string::npos) return caveat;
  }
  return "The run gave a warning, which results.csv has in full";
}

std::string capitalised(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string short_figure(double value) {
  const int decimals =
      value > 0 ? std::clamp(2 - static_cast<int>(std::floor(std::log10(value))), 0, 5) : 0;
  return value >= 1e6 ? fmt::format("{:.3g}M", value / 1e6)
                      : fmt::format("{:.{}f}", value, decimals);
}

std::string table_figure(std::optional<double> value) {
  return !value ? "-" : *value >= 1000 ? fmt::format("{:.0f}", *value) : figure_text(value);
}

std::string share_of(std::size_t count, std::size_t all, const std::string& noun) {
  return count < all ? fmt::format("{} of {} {}s", count, all, noun)
         : all == 1  ? "the one " + noun
         : all == 2  ? fmt::format("both {}s", noun)
                     : fmt::format("all {} {}s", all, noun);
}

std::string listed(std::vector<std::string> names, std::size_t most) {
  if (const std::size_t count = names.size(); count > most) {
    names.resize(most);
    names.push_back(fmt::format("{} more", count - most));
  }
  if (names.size() < 2) return join(names, "");
  const bool has_commas = std::ranges::any_of(
      names, [](const std::string& name) { return name.find(',') != std::string::npos; });
  return join({names.begin(), names.end() - 1}, has_commas ? "; " : ", ") +
         (has_commas ? "; and " : " and ") + names.back();
}

Table::Field rate_field(const Result& result) {
  if (!result.ok()) return {"-", absence_of(result)};
  const bool has_caveat = std::ranges::any_of(
      result.warnings, [](const std::string& own) { return !caveat_of(own).empty(); });
  return {table_figure(result.rate) + (has_caveat ? "†" : ""),
          result.ci_low && result.ci_high
              ? table_figure(result.ci_low) + " to " + table_figure(result.ci_high)
              : ""};
}

Table::Field ratio_field(const Estimate& ratio) {
  return {
      short_figure(ratio.value),
      ratio.has_interval() ? short_figure(ratio.low()) + " to " + short_figure(ratio.high()) : ""};
}

}  // namespace cnnbench::page
