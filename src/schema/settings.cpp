#include "schema/settings.hpp"

#include <algorithm>
#include <climits>

#include "schema/values.hpp"

namespace cnnbench {
namespace syntax {
namespace {

/// How the values of a setting are written.
template <class T>
struct Syntax {
  std::string values;
  std::function<T(std::string_view key, std::string_view text)> read;
  std::function<std::string(const T&)> show = [](const T& value) {
    return fmt::format("{}", value);
  };
};

/// The word stands for zero or an empty text.
template <class T>
Syntax<T> or_word(const char* word, const Syntax<T>& plain) {
  return {
      fmt::format("{}, or {}", plain.values, word),
      [=](auto key, auto text) { return fold_name(text) == word ? T{} : plain.read(key, text); },
      [=](const T& value) { return value == T{} ? word : plain.show(value); }};
}

Syntax<int> integer(int least, int most) {
  return {fmt::format("{} to {}", least, most),
          [=](auto key, auto text) { return read_integer(key, text, least, most); }};
}

Syntax<int> count_or(const char* word, int most) {
  Syntax<int> count = integer(1, most);
  count.read = [word, plain = count.read](auto key, auto text) {
    try {
      return plain(key, text);
    } catch (const InputError& error) {
      throw InputError("{}; or write {}", error.what(), word);
    }
  };
  return or_word(word, count);
}

Syntax<double> number_up_to(double most) {
  return {fmt::format("0 to {:g}", most),
          [=](auto key, auto text) { return read_number(key, text, 0, most); }};
}

Syntax<bool> boolean() { return {"true or false", read_boolean}; }

Syntax<std::string> name() { return {"a name", read_name}; }

Syntax<Seconds> time() {
  return {"a time such as 90s, 15m or 2h", read_seconds,
          [](Seconds seconds) { return fmt::format("{}s", seconds); }};
}

Syntax<Seconds> time_or(const char* word) { return or_word(word, time()); }

Syntax<std::string> path_or(const char* word) {
  const auto read = [=](auto key, auto text) {
    if (trim(text).empty() || std::ranges::any_of(text, [](unsigned char c) { return c < ' '; }))
      throw InputError("{} must be a path or {}, not {}", key, word, quote(text));
    return std::string(text);
  };
  return or_word<std::string>(word, {"a path", read});
}

template <class Enum>
Syntax<Enum> choice() {
  return {join(names_of(Enum{}).all, ", "),
          [](auto /*key*/, auto text) { return parse_name<Enum>(text); }, name_of<Enum>};
}

/// Takes the names of tf_cnn_benchmarks too.
Syntax<VariableUpdate> way_to_share() {
  Syntax<VariableUpdate> way = choice<VariableUpdate>();
  way.read = [](auto key, auto text) {
    const std::string name = fold_name(text);
    if (name == "distributed_all_reduce" || name == "collective_all_reduce")
      return VariableUpdate::kReplicated;
    if (name == "distributed_replicated") return VariableUpdate::kParameterServer;
    if (name == "independent")
      throw InputError(
          "{} \"independent\" shares no gradients, so it trains no single model; use replicated",
          key);
    return parse_name<VariableUpdate>(text);
  };
  return way;
}

auto& member_of(auto& cell, auto Cell::*member) { return cell.*member; }
auto& member_of(auto& cell, auto Recipe::*member) { return cell.recipe.*member; }

template <class T, class Owner>
Setting declare(const char* key, T Owner::*member, const Syntax<T>& syntax, unsigned roles,
                const char* flag, const char* meaning) {
  return {
      key,
      [=](const Cell& cell) { return syntax.show(member_of(cell, member)); },
      [=](Cell& cell, std::string_view text) { member_of(cell, member) = syntax.read(key, text); },
      roles,
      syntax.values,
      flag,
      meaning};
}

}  // namespace
}  // namespace syntax

const std::vector<Setting>& declared_settings() {
  static const std::vector<Setting> kSettings{
#define RECIPE(key, Type, initial, ...) syntax::declare(#key, &Recipe::key, syntax::__VA_ARGS__),
#define CELL(key, Type, initial, ...) syntax::declare(#key, &Cell::key, syntax::__VA_ARGS__),
#include "schema/settings.def"
  };
  return kSettings;
}

std::string Setting::standardise(std::string_view text) const {
  Cell cell;
  set(cell, text);
  return show(cell);
}

}  // namespace cnnbench
