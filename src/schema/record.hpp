#pragma once

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/json.hpp"
#include "base/names.hpp"

/// Makes a struct a record, which a file holds as a JSON object with the names of these members.
/// A `std::optional` is left out while it is empty, and every other member must be there.
#define CNNBENCH_RECORD(...)                         \
  static constexpr auto kMemberNames = #__VA_ARGS__; \
  auto members() { return std::tie(__VA_ARGS__); }   \
  auto members() const { return std::tie(__VA_ARGS__); }

namespace cnnbench {

/// An optional value that is written as null while it is empty.
template <class T>
struct Nullable : std::optional<T> {
  using std::optional<T>::operator=;
};

/// A list or map that is left out while it is empty.
template <class Container>
struct IfAny : Container {
  IfAny(Container items = {}) : Container(std::move(items)) {}
};

/// Values by name, in the order in which they came.
template <class T>
struct ByName : std::vector<std::pair<std::string, T>> {
  using std::vector<std::pair<std::string, T>>::vector;

  const T* find(std::string_view name) const {
    const auto found = std::ranges::find(*this, name, &ByName::value_type::first);
    return found != this->end() ? &found->second : nullptr;
  }
  void set(const std::string& name, T value) {
    const auto found = std::ranges::find(*this, name, &ByName::value_type::first);
    (found != this->end() ? *found : this->emplace_back(name, T{})).second = std::move(value);
  }
  /// Returns whether it was there.
  bool remove(std::string_view name) {
    return std::erase_if(*this, [&](const auto& entry) { return entry.first == name; }) > 0;
  }
};

template <class T>
concept IsRecord = requires {
  T::kMemberNames;
};
template <class T, template <class...> class Template>
concept IsA = requires(T value) {
  []<class... U>(const Template<U...>&) {}(value);
};

/// Calls `visit(name, member)` for each member of a record.
template <class Record>
void for_each_member(Record& record, auto visit) {
  static const std::vector<std::string> kNames =
      split(replace_all(Record::kMemberNames, " ", ""), ',');
  std::size_t index = 0;
  std::apply([&](auto&... members) { (visit(kNames[index++], members), ...); }, record.members());
}

template <class T>
constexpr bool kMayBeAbsent = (IsA<T, std::optional> && !IsA<T, Nullable>) || IsA<T, IfAny>;

template <class T>
bool is_blank(const T& value) {
  if constexpr (IsA<T, std::optional>) return !value;
  if constexpr (requires { value.empty(); }) return value.empty();
  return false;
}

template <class T>
Json encode(const T& value) {
  Json json;
  if constexpr (IsRecord<T>) {
    json = Json::object();
    for_each_member(value, [&]<class Member>(const std::string& name, const Member& member) {
      if (!kMayBeAbsent<Member> || !is_blank(member)) json[name] = encode(member);
    });
  } else if constexpr (IsA<T, std::optional>) {
    if (value) json = encode(*value);
  } else if constexpr (IsA<T, ByName>) {
    json = Json::object();
    for (const auto& [name, item] : value) json[name] = encode(item);
  } else if constexpr (IsA<T, std::vector>) {
    json = Json::array();
    for (const auto& item : value) json.push_back(encode(item));
  } else if constexpr (std::is_enum_v<T>) {
    json = name_of(value);
  } else {
    json = value;
  }
  return json;
}

/// Throws a `Json::exception` on a missing member or a value of another type. JSON has no NaN or
/// infinity, so such a number is written as null and read as NaN.
template <class T>
void decode(const Json& json, T& value) {
  if constexpr (IsRecord<T>) {
    for_each_member(value, [&]<class Member>(const std::string& name, Member& member) {
      member = Member();
      if (!kMayBeAbsent<Member> || json.contains(name)) decode(json.at(name), member);
    });
  } else if constexpr (IsA<T, std::optional>) {
    if (!json.is_null() || std::is_same_v<T, std::optional<double>>) decode(json, value.emplace());
  } else if constexpr (IsA<T, ByName>) {
    for (const auto& [name, item] : json.get_ref<const Json::object_t&>())
      decode(item, value.emplace_back(name, typename T::value_type::second_type()).second);
  } else if constexpr (IsA<T, std::vector>) {
    for (const Json& item : json.get_ref<const Json::array_t&>())
      decode(item, value.emplace_back());
  } else if constexpr (std::is_enum_v<T>) {
    value = parse_name<T>(json.get<std::string>());
  } else if constexpr (std::is_same_v<T, double>) {
    value = json.is_null() ? NAN : json.get<double>();
  } else if constexpr (std::is_same_v<T, Json>) {
    value = json;
  } else {
    json.get_to(value);
  }
}

template <class T>
T decoded(const Json& json) {
  T value{};
  decode(json, value);
  return value;
}

}  // namespace cnnbench
