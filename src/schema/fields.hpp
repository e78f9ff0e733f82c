#pragma once

#include "schema/result.hpp"
#include "schema/roles.hpp"

namespace cnnbench {

/// A row of columns.def, for code that handles any field of a result.
struct Field {
  enum class Type { kText, kCount, kNumber, kSwitch, kOther };

  std::string name;
  Type type;
  unsigned roles;
  bool is_column;
  std::string unit;
  std::string meaning;
  Json (*get)(const Result&);  ///< null if it is unknown
  void (*set)(Result&, const Json&);

  bool has(unsigned any) const { return (roles & any) != 0; }
  /// As the tables show it; empty if it is unknown.
  std::string text(const Result& result) const;
};

const std::vector<Field>& all_fields();
/// Those of `results.csv`, in order.
const std::vector<Field>& all_columns();
/// Null if there is none.
const Field* find_field(std::string_view name);

/// For a name that a user or a table gives; empty if no field has it.
std::string field_text(const Result& result, std::string_view name);
/// The same, but for a swept key its value in the sweep.
std::string row_value(const Result& result, std::string_view name);

}  // namespace cnnbench
