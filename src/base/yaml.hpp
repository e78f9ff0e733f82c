#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace cnnbench {

constexpr std::size_t kMostYamlBytes = std::size_t{1} << 20U;
constexpr std::size_t kMostYamlDepth = 32;
constexpr std::size_t kMostYamlValues = 100'000;  ///< with every alias expanded

/// A YAML value that knows where it was written. Aliases and merge keys are resolved.
struct Yaml {
  enum class Type { kEmpty, kScalar, kList, kMap };

  Type type = Type::kEmpty;
  std::string where{};        ///< such as `terra.yaml:4:12`
  std::string text{};         ///< of a scalar
  std::vector<Yaml> keys{};   ///< of a map
  std::vector<Yaml> items{};  ///< of a list, or the values of a map

  [[noreturn]] void fail(std::string_view message) const;

  /// The accessors fail on another type; `what` names the value in the message.
  const std::string& scalar(std::string_view what) const;
  const Yaml& map(std::string_view what) const;

  /// A list's items, or a single value as a list of one. Never empty.
  std::vector<Yaml> list(std::string_view what) const;

  /// A map's value under `key` in any letter case, or null.
  const Yaml* find(std::string_view key) const;

  /// Fails, with the nearest valid name, on a map's first key that is not among `known`.
  void allow_only(const std::vector<std::string>& known, std::string_view what) const;

  /// Returns `read(text)` of a scalar, and adds the place to any `InputError`.
  template <class Read>
  auto convert(std::string_view what, Read read) const {
    const std::string& value = scalar(what);
    try {
      return read(value);
    } catch (const InputError& error) {
      fail(error.what());
    }
  }
};

/// Places are `source:line:column`, or just `source` for text from the command line.
Yaml parse_yaml(std::string text, const std::string& source, bool has_lines = true);

}  // namespace cnnbench
