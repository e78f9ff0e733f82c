#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace cnnbench {

/// The fields of a table as a person or a spreadsheet saved it, without its empty rows.
class Grid {
 public:
  struct Row {
    std::int64_t line;
    std::vector<std::string> fields;

    /// Empty beyond the row's end.
    std::string at(std::size_t column) const {
      return column < fields.size() ? fields[column] : "";
    }

    /// Whether it sums up the others.
    bool is_total() const;
  };

  enum class Content { kNothing, kOutOfMemory, kNumber, kText };
  static Content content_of(const std::string& field);

  Grid(std::string name, const std::string& text, char delimiter);

  /// Nothing for a field that is empty or says that there is no value. The whole file decides
  /// whether a comma or a point marks decimals.
  std::optional<double> number(const Row& row, std::size_t column) const;

  [[noreturn]] void fail(const Row& row, std::string_view message) const;

  std::vector<Row> rows;

 private:
  std::string name_;
  char delimiter_;
  bool has_decimal_comma_ = false;
  bool has_decimal_point_ = false;
};

}  // namespace cnnbench
