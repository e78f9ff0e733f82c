#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/fold.hpp"
#include "schema/status.hpp"

// What single lines of a tf_cnn_benchmarks log say. Any of them may follow a launcher's prefix.
namespace cnnbench::tf_lines {

/// The rest of the line after `text`, trimmed.
std::optional<std::string_view> after(std::string_view line, std::string_view text);
/// The same, where `key` is not the end of a longer word.
std::optional<std::string_view> value_after(std::string_view line, std::string_view key);
std::string first_word(std::string_view text);

/// Positive, and perhaps written as `32.0`.
std::optional<std::int64_t> whole_number(std::string_view text);

/// From what follows `images/sec:`. Accuracies and a time may come after the loss.
std::string step_loss(std::string_view rest);
bool is_not_finite(std::string_view word);
std::string mode_name(std::string_view text);
std::optional<std::string> gpu_name(std::string_view line);
std::optional<Status> trouble(std::string_view line);

struct Devices {
  std::string kind;
  std::int64_t count = 0;
  bool horovod = false;
};
Devices read_devices(std::string_view list);

using Flags = std::map<std::string, std::string>;
/// Nothing unless the line is a command that runs one of the benchmarks with some flag.
std::optional<Flags> command_flags(std::string_view line);
/// Empty if a shell variable hides it.
std::string precision_of(const Flags& flags);

}  // namespace cnnbench::tf_lines
