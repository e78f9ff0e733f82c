#pragma once

#include <string>
#include <string_view>

// Readers of single values. Each throws an `InputError` that names the key and the text.
namespace cnnbench {

int read_integer(std::string_view key, std::string_view text, int least, int most);
double read_number(std::string_view key, std::string_view text, double least, double most);
double read_seconds(std::string_view key, std::string_view text);
bool read_boolean(std::string_view key, std::string_view text);

/// A name that the user chose, fit for a table's heading.
std::string read_name(std::string_view key, std::string_view text);

}  // namespace cnnbench
