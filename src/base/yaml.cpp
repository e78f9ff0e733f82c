#include "base/yaml.hpp"

#include "base/names.hpp"

namespace cnnbench {
namespace {

std::string describe(const Yaml& value) {
  switch (value.type) {
    case Yaml::Type::kScalar:
      return quote(value.text);
    case Yaml::Type::kList:
      return value.items.empty() ? "an empty list" : "a list";
    case Yaml::Type::kMap:
      return "a map";
    default:
      return "nothing";
  }
}

}  // namespace

void Yaml::fail(std::string_view message) const { throw InputError("{}: {}", where, message); }

const std::string& Yaml::scalar(std::string_view what) const {
  if (type != Type::kScalar)
    fail(fmt::format("{} needs a single value, and has {}", what, describe(*this)));
  return text;
}

const Yaml& Yaml::map(std::string_view what) const {
  if (type != Type::kMap)
    fail(fmt::format("{} needs `key: value` pairs, and has {}", what, describe(*this)));
  return *this;
}

std::vector<Yaml> Yaml::list(std::string_view what) const {
  if (type == Type::kEmpty || (type == Type::kList && items.empty())) {
    fail(fmt::format("{} needs at least one value, and has {}", what, describe(*this)));
  }
  return type == Type::kList ? items : std::vector{*this};
}

const Yaml* Yaml::find(std::string_view key) const {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (fold_name(keys[i].text) == fold_name(key)) return &items[i];
  }
  return nullptr;
}

void Yaml::allow_only(const std::vector<std::string>& known, std::string_view what) const {
  for (const Yaml& key : keys) {
    key.convert(what, [&](const std::string& name) { return find_name(what, name, known); });
  }
}

}  // namespace cnnbench
