#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

// Gathering values over runs, ranks or cards, of which some may not be known.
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
  std::vector<std::decay_t<decltype(std::invoke(part, *items.begin()))>> parts;
  parts.reserve(items.size());
  for (const auto& item : items) parts.push_back(std::invoke(part, item));
  return parts;
}

inline double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

template <class Map>
auto value_or(const Map& map, const typename Map::key_type& key,
              const typename Map::mapped_type& absent) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : absent;
}

auto values_in(const auto& map) {
  return each(map, [](const auto& entry) { return entry.second; });
}

}  // namespace cnnbench
