#include "base/dates.hpp"

#include <gmock/gmock.h>

#include <chrono>
#include <random>

namespace cnnbench {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(Dates, AreReadAsPeopleWriteThem) {
  for (const char* text :
       {"2018-09-25", "2018/9/25", "9/25/2018", "25/09/18", "25-09-2018", "25.9.2018",
        "25 September 2018", "Sep 25, 2018", "25-SEP-18", "20180925", "43368"})
    EXPECT_THAT(read_date(text), ElementsAre("2018-09-25")) << text;
  for (const char* text : {"2018-09-25T14:05:00Z", "2018-09-25 14:05", "9/25/2018 2:05 PM",
                           "2018-09-25T16:05:00.123+02:00"})
    EXPECT_THAT(read_date(text), ElementsAre("2018-09-25T14:05:00Z")) << text;
  EXPECT_THAT(read_date("2018"), ElementsAre("2018"));
  EXPECT_THAT(read_date("March 2019"), ElementsAre("2019-03"));
  for (const char* text : {"", "Q3", "2019-02-30", "13/13/2019", "7"})
    EXPECT_THAT(read_date(text), IsEmpty()) << text;
}

TEST(Dates, TakeTheirOrderFromTheirNeighbours) {
  EXPECT_THAT(read_date("3/4/2019"), ElementsAre("2019-03-04", "2019-04-03"));
  EXPECT_EQ(order_of_dates({"3/4/2019", "date", "9/25/2018"}), DateOrder::kMonthFirst);
  EXPECT_EQ(order_of_dates({"3/4/2019", "25/9/2018"}), DateOrder::kDayFirst);
  EXPECT_EQ(order_of_dates({"9/25/2018", "25/9/2018"}), std::nullopt);
  EXPECT_EQ(order_of_dates({"3/4/2019", "2018-09-25"}), std::nullopt);
}

TEST(Dates, ComeBackAsTheirDay) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    const int days = static_cast<int>(random() % 30'000);
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
    const std::string text =
        fmt::format("{}/{}/{}", unsigned{date.day()}, unsigned{date.month()}, int{date.year()});
    ASSERT_EQ(days_since_1970(read_date(text, DateOrder::kDayFirst).at(0)), days) << text;
  }
}

}  // namespace
}  // namespace cnnbench
