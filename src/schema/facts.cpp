#include "schema/facts.hpp"

#include "base/units.hpp"

namespace cnnbench {

std::string Facts::text(std::string_view name) const {
  const Json* value = find(name);
  return value != nullptr ? value_text(*value) : "";
}

std::vector<std::string> Facts::list(std::string_view name) const {
  return get<std::vector<std::string>>(name).value_or(std::vector<std::string>());
}

Facts Facts::group(std::string_view name) const { return get<Facts>(name).value_or(Facts()); }

void Facts::update(const Facts& others) {
  for (const auto& [name, value] : others) set(name, value);
}

std::string value_text(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return value;
  if (value.is_array()) return join(value.get<std::vector<std::string>>(), "; ");
  return value.is_number_float() ? format_figure(value) : value.dump();
}

}  // namespace cnnbench
