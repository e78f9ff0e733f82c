#include "base/dates.hpp"

#include <ctime>
#include <set>
#include "base/units.hpp"

namespace cnnbench {
namespace {

constexpr int kSecondsInDay = 86'400;

struct Date {
  std::time_t seconds;
  const char* format;
};

std::string to_text(const Date& date) { return utc_text(date.format, date.seconds); }

/// A time without a zone is taken as UTC.
std::optional<Date> read_as(const std::string& text, const std::string& day_format) {
  for (const std::string time : {"", " %H:%M", " %H:%M:%S", "T%H:%M", "T%H:%M:%S", " %I:%M %p",
                                 " %I:%M:%S %p", "T%H:%M:%S%z", " %H:%M:%S %z", " %H:%M:%S UTC"}) {
    std::tm fields{};
    fields.tm_mday = 1;
    const char* end = strptime(text.c_str(), (day_format + time).c_str(), &fields);
    // %Y takes a year of two digits too, which is for %y.
    if (end == nullptr || *end != 0 || fields.tm_year < 0) continue;
    const int day = fields.tm_mday;
    const auto offset = fields.tm_gmtoff;
    const std::time_t seconds = timegm(&fields) - offset;
    if (fields.tm_mday != day) return std::nullopt;  // such as 30 February
    return Date{seconds, !time.empty()                                ? "%Y-%m-%dT%H:%M:%SZ"
                         : day_format.find("%d") != std::string::npos ? "%Y-%m-%d"
                         : day_format == "%Y"                         ? "%Y"
                                                                      : "%Y-%m"};
  }
  return std::nullopt;
}

std::optional<Date> read_any(const std::string& text, std::string_view formats) {
  for (const std::string& format : split(formats, '|')) {
    if (const auto parsed = read_as(text, format)) return parsed;
  }
  return std::nullopt;
}

std::string without_part_of_second(std::string text) {
  const std::size_t point = text.find('.', text.find(':'));
  if (point != std::string::npos)
    text.erase(point, text.find_first_not_of("0123456789", point + 1) - point);
  return text;
}

}  // namespace

std::vector<std::string> read_date(const std::string& text, std::optional<DateOrder> order) {
  // A spreadsheet's count of days, in which 1970 starts at 25569.
  if (const auto serial = parse_number(text); serial > 30'000 && serial < 80'000)
    return {to_text({(static_cast<std::time_t>(*serial) - 25'569) * kSecondsInDay, "%Y-%m-%d"})};
  const std::string plain = without_part_of_second(text);
  if (const auto parsed = read_any(
          plain,
          "%Y-%m-%d|%Y/%m/%d|%Y.%m.%d|%Y|%Y-%m|%m/%Y|%Y%m%d|%d.%m.%Y|%d.%m.%y|%b %Y|%d %b %Y|%d %b "
          "%y|"
          "%d-%b-%Y|%d-%b-%y|%b %d, %Y|%b %d %Y|%a, %d %b %Y|%a, %b %d, %Y|%a %b %d %H:%M:%S %Y"))
    return {to_text(*parsed)};
  std::set<std::string> readings;
  const std::string slashed = replace_all(plain.substr(0, 8), "-", "/") +
                              plain.substr(std::min<std::size_t>(8, plain.size()));
  for (const auto& [own, formats] : {std::pair{DateOrder::kDayFirst, "%d/%m/%Y|%d/%m/%y"},
                                     {DateOrder::kMonthFirst, "%m/%d/%Y|%m/%d/%y"}}) {
    const auto parsed = read_any(slashed, formats);
    if (parsed && order.value_or(own) == own) readings.insert(to_text(*parsed));
  }
  return {readings.begin(), readings.end()};
}

std::optional<DateOrder> order_of_dates(const std::vector<std::string>& dates) {
  std::set<DateOrder> needed;
  for (const std::string& date : std::set(dates.begin(), dates.end())) {
    const bool day_first = !read_date(date, DateOrder::kDayFirst).empty();
    if (day_first == read_date(date, DateOrder::kMonthFirst).empty())
      needed.insert(day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst);
  }
  return needed.size() == 1 ? std::optional(*needed.begin()) : std::nullopt;
}

std::optional<double> days_since_1970(const std::string& date) {
  const auto parsed = read_as(date, "%Y-%m-%d");
  if (!parsed) return std::nullopt;
  return static_cast<double>(parsed->seconds) / kSecondsInDay;
}

}  // namespace cnnbench
