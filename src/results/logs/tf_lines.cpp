#include "results/logs/tf_lines.hpp"

#include <cmath>
#include <sstream>

namespace cnnbench::tf_lines {

std::optional<std::string_view> after(std::string_view line, std::string_view text) {
  const std::size_t at = line.find(text);
  if (at == std::string::npos) return std::nullopt;
  return trim(line.substr(at + text.size()));
}

std::optional<std::string_view> value_after(std::string_view line, std::string_view key) {
  const std::size_t at = line.find(key);
  if (at == std::string::npos) return std::nullopt;
  if (at > 0 && std::isalpha(static_cast<unsigned char>(line[at - 1])) != 0) return std::nullopt;
  return trim(line.substr(at + key.size()));
}

std::string first_word(std::string_view text) {
  constexpr std::size_t kLongest = 100;
  text = trim(text).substr(0, kLongest);
  std::size_t end = text.find_first_of(" \t\x1b\"\\");
  // Python writes a line and its end apart, so another rank's line can come between them.
  for (const char* next :
       {"TensorFlow:", "Model:", "Dataset:", "Mode:", "SingleSess:", "Batch size:", "Num ",
        "Devices:", "NUMA bind:", "Data format:", "Optimizer:", "Variables:", "total images", "---",
        "==="})
    end = std::min(end, text.find(next, 1));
  return std::string(text.substr(0, end));
}

std::optional<std::int64_t> whole_number(std::string_view text) {
  const auto value = parse_number(text);
  if (!value || *value < 1 || *value > 1e12 || *value != std::floor(*value)) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

std::string step_loss(std::string_view rest) {
  if (const auto tail = after(rest, ")")) return first_word(*tail);
  return first_word(rest.substr(first_word(rest).size()));  // runs on real data once had no jitter
}

bool is_not_finite(std::string_view word) {
  const std::string name = to_lower(word.substr(word.starts_with('-') ? 1 : 0));
  return name == "nan" || name == "inf";
}

std::string mode_name(std::string_view text) {
  const std::string name = to_lower(text);
  if (after(name, "forward") || after(name, "inference")) return "forward";
  if (after(name, "train")) return "training";
  return after(name, "eval") ? "forward" : "";
}

std::optional<std::string> gpu_name(std::string_view line) {
  const auto rest = value_after(line, "name: ");
  if (!rest) return std::nullopt;
  for (const std::string_view end :
       {", pci bus id", " major:", " computeCapability:", " ROCm AMD GPU"}) {
    const std::size_t at = rest->find(end);
    if (at < 100) return std::string(trim(rest->substr(0, at)));
  }
  return std::nullopt;
}

std::optional<Status> trouble(std::string_view line) {
  const auto any = [&](std::initializer_list<std::string_view> signs) {
    return std::ranges::any_of(
        signs, [&](std::string_view sign) { return line.find(sign) != std::string::npos; });
  };
  if (any({"ResourceExhaustedError", "Resource exhausted", "RESOURCE_EXHAUSTED",
           "OOM when allocating", "CUDA out of memory", "HIP out of memory", "bad_alloc",
           "MemoryError", "oom-kill", "oom_kill", "Exceeded job memory limit"})) {
    return Status::kOutOfMemory;
  }
  if (any({"DUE TO TIME LIMIT"})) return Status::kTimeout;
  if (any({"Traceback (most recent", "Segmentation fault", "Aborted", "core dumped",
           "Illegal instruction", "Check failed", "Process received signal", "terminated by signal",
           "Fatal Python error"})) {
    return Status::kFailed;
  }
  return std::nullopt;
}

Devices read_devices(std::string_view list) {
  Devices devices{"", 0, after(list, "horovod").has_value()};
  for (const std::string& entry : split(to_lower(list), ',')) {
    for (const char* kind : {"cpu", "gpu"}) {
      if (!after(entry, std::string(kind) + ":")) continue;
      devices.kind = kind;
      ++devices.count;
    }
  }
  return devices;
}

std::optional<Flags> command_flags(std::string_view line) {
  auto rest = after(line, "tf_cnn_benchmarks.py");
  if (!rest) rest = after(line, "synthetic_benchmark.py");
  if (!rest || !rest->starts_with("-") || trim(line).starts_with('#')) return std::nullopt;
  Flags flags;
  std::string open;  // a flag whose value may be the next word
  std::istringstream words{std::string(*rest)};
  for (std::string word; words >> word;) {
    if (word == "\\" || word.starts_with('$') || word.starts_with("\"$"))
      flags["?"] = "";  // more may follow
    std::erase_if(word, [](char c) { return c == '"' || c == '\''; });
    const std::size_t equals = word.find('=');
    if (word.starts_with("--")) {
      const std::string name = replace_all(word.substr(2, equals - 2), "-", "_");
      flags[name] = equals == std::string::npos ? "true" : word.substr(equals + 1);
      open = equals == std::string::npos && name != "use_fp16" ? name : "";
    } else if (!open.empty()) {
      flags[std::exchange(open, "")] = word;
    }
  }
  return flags;
}

std::string precision_of(const Flags& flags) {
  const bool open_ended = flags.contains("?") && !flags.contains("nouse_fp16");
  const std::string half = to_lower(value_or(flags, "use_fp16", open_ended ? "?" : "false"));
  if (half == "true" || half == "t" || half == "1") return "fp16";
  if (half != "false" && half != "f" && half != "0") return "";
  return to_lower(value_or(flags, "auto_mixed_precision", "false")) == "false" ? "fp32" : "fp16";
}

}  // namespace cnnbench::tf_lines
