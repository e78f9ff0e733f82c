#include "schema/fields.hpp"

namespace cnnbench {
namespace {

template <class T>
constexpr Field::Type type_of() {
  using enum Field::Type;
  if (std::is_same_v<T, Result::Count>) return kCount;
  if (std::is_same_v<T, Result::Number>) return kNumber;
  if (std::is_same_v<T, Result::Switch>) return kSwitch;
  return std::is_same_v<T, Result::Text> || std::is_enum_v<T> ? kText : kOther;
}

template <auto kMember>
Field declare(const char* name, unsigned roles, bool is_column, const char* unit,
              const char* meaning) {
  using T = std::decay_t<decltype(Result().*kMember)>;
  return {name,
          type_of<T>(),
          roles,
          is_column,
          unit,
          meaning,
          [](const Result& result) {
            return is_blank(result.*kMember) ? Json() : encode(result.*kMember);
          },
          [](Result& result, const Json& value) { result.*kMember = decoded<T>(value); }};
}

}  // namespace

const std::vector<Field>& all_fields() {
  static const std::vector<Field> kFields{
#define COLUMN(name, Type, roles, ...) declare<&Result::name>(#name, roles, true, __VA_ARGS__),
#define FIELD(name, Type, roles, meaning) declare<&Result::name>(#name, roles, false, "", meaning),
#include "schema/columns.def"
  };
  return kFields;
}

const std::vector<Field>& all_columns() {
  static const std::vector<Field> kColumns = [] {
    std::vector<Field> columns = all_fields();
    std::erase_if(columns, [](const Field& field) { return !field.is_column; });
    return columns;
  }();
  return kColumns;
}

const Field* find_field(std::string_view name) {
  const auto found = std::ranges::find(all_fields(), name, &Field::name);
  return found != all_fields().end() ? &*found : nullptr;
}

std::string Field::text(const Result& result) const {
  const Json value = get(result);
  if (!value.is_null()) return has(kExact) ? value.dump() : value_text(value);
  const std::string* text = result.unparsed.find(name);
  return text != nullptr ? *text : "";
}

std::string field_text(const Result& result, std::string_view name) {
  const Field* field = find_field(name);
  return field != nullptr ? field->text(result) : "";
}

std::string row_value(const Result& result, std::string_view name) {
  const std::string* swept = result.swept.find(name);
  return swept != nullptr ? *swept : field_text(result, name);
}

}  // namespace cnnbench
