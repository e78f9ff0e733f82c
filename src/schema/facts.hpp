#pragma once

#include "schema/record.hpp"

namespace cnnbench {

/// What a host, an engine or a toolchain says of itself. Each has names of its own, and a result
/// keeps them all, so unlike a record this is open.
struct Facts : ByName<Json> {
  using ByName::ByName;

  /// These three are empty if it is unknown.
  std::string text(std::string_view name) const;
  std::vector<std::string> list(std::string_view name) const;
  Facts group(std::string_view name) const;
  template <class T>
  std::optional<T> get(std::string_view name) const {
    const Json* value = find(name);
    return value != nullptr ? std::optional(decoded<T>(*value)) : std::nullopt;
  }
  void update(const Facts& others);
};

/// A value as tables show it; empty for null. A number that is not whole is rounded.
std::string value_text(const Json& value);

}  // namespace cnnbench
