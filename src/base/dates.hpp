#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/names.hpp"

namespace cnnbench {

enum class DateOrder { kDayFirst, kMonthFirst };

inline Names names_of(DateOrder) { return {"date order", {"dmy", "mdy"}}; }

/// What a date as people write it can mean, in ISO 8601, which sorts as text. There are two
/// readings of `3/4/2019` unless the order is known, and none of a text that is no date.
std::vector<std::string> read_date(const std::string& text, std::optional<DateOrder> order = {});

/// The order that some of these dates need, if none needs the other.
std::optional<DateOrder> order_of_dates(const std::vector<std::string>& dates);

/// Of a date in ISO 8601 that has a day.
std::optional<double> days_since_1970(const std::string& date);

}  // namespace cnnbench
