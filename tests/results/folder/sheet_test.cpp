#include "results/folder/sheet.hpp"
#include "base/units.hpp"

#include <gtest/gtest.h>

namespace cnnbench {
namespace {

TEST(Csv, QuotesAsRfc4180Says) {
  EXPECT_EQ(to_csv({{"a,b", "say \"hi\"", "two\nlines", ""}}),
            "\"a,b\",\"say \"\"hi\"\"\",\"two\nlines\",\r\n");
}

TEST(Csv, TextNeverOpensAsAFormula) {
  EXPECT_EQ(to_csv({{"=1+1", " @x", "+a", "-cmd", "-", "-1.5"}}),
            "'=1+1,' @x,'+a,'-cmd,-,-1.5\r\n");
}

TEST(Csv, IsAlwaysUtf8) { EXPECT_EQ(to_csv({{"é\xFF"}}), "é?\r\n"); }

TEST(Text, LinesUpWideCharacters) {
  EXPECT_EQ(to_text({{"system", "x"}, {"天河", "1"}, {"é", "2"}}),
            "system  x\n天河    1\né       2\n");
}

TEST(Figures, KeepFourDigitsOfASmallRate) {
  EXPECT_EQ(format_figure(0.012345), "0.01235");
  EXPECT_EQ(format_figure(3.3), "3.300");
  EXPECT_EQ(format_figure(123456.789), "123456.79");
}

}  // namespace
}  // namespace cnnbench
