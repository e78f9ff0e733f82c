#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

// Figures gathered over runs, ranks or cards, of which some may not be known.
namespace cnnbench {

template <class T>
void raise_to(std::optional<T>& most, const std::type_identity_t<std::optional<T>>& value) {
  most = std::max(most, value);
}

template <class T>
void lower_to(std::optional<T>& least, const std::type_identity_t<std::optional<T>>& value) {
  if (value) least = std::min(*value, least.value_or(*value));
}

template <class T>
void add_to(std::optional<T>& total, const std::type_identity_t<std::optional<T>>& value) {
  if (value) total = total.value_or(0) + *value;
}

/// That member, or that function, of every item.
template <class Items, class Part>
auto each(const Items& items, Part part) {
  std::vector<std::decay_t<decltype(std::invoke(part, items[0]))>> parts;
  parts.reserve(items.size());
  for (const auto& item : items) parts.push_back(std::invoke(part, item));
  return parts;
}

}  // namespace cnnbench
