#include "base/text.hpp"

#include <gmock/gmock.h>

#include "base/lines.hpp"

namespace cnnbench {
namespace {

using namespace std::string_literals;

TEST(Utf8, EndsAtTheFirstMalformedSequence) {
  for (const std::string valid : {"é", "猫", "\xEF\xBF\xBF", "\xF4\x8F\xBF\xBF"})
    EXPECT_EQ(valid_utf8_length(valid), valid.size()) << quote(valid);
  // Stray, cut short, overlong, a surrogate, and beyond Unicode.
  for (const std::string malformed :
       {"\x80", "\xE7\x8C", "\xC0\xAF", "\xE0\x9F\xBF", "\xED\xA0\x80", "\xF4\x90\x80\x80"})
    EXPECT_EQ(valid_utf8_length("é" + malformed), 2) << quote(malformed);
}

TEST(Utf8, IsQuotedByWholeCharacters) {
  EXPECT_EQ(quote("é\xE9\n\x7F猫"), R"("é\xe9\x0a\x7f猫")");
  const std::string start(79, 'x');
  EXPECT_EQ(quote(start + "猫猫"), '"' + start + "猫...\"");
}

TEST(Encodings, AreToldApartInShortTexts) {
  for (const std::string& bytes :
       {"a,é€"s, "\uFEFFa,é€"s, "a,\xE9\x80"s, "a\0,\0\xE9\0\xAC\x20"s, "\0a\0,\0\xE9\x20\xAC"s,
        "\xFF\xFE\x61\0,\0\xE9\0\xAC\x20"s, "\xFE\xFF\0a\0,\0\xE9\x20\xAC"s})
    EXPECT_EQ(decode_text(bytes), "a,é€") << quote(bytes);
}

TEST(Suggestions, AreOnlyForNearMisses) {
  const std::vector<std::string> valid{"num_gpus", "num_batches", "xla", "mobilenet_v2"};
  for (const auto& [wrong, meant] : {std::pair{"num_gus", "num_gpus"},
                                     {"NUM-BACTHSE", "num_batches"},
                                     {"xal", "xla"},
                                     {"mobilenet", "mobilenet_v2"}})
    EXPECT_EQ(suggest(wrong, valid), fmt::format("did you mean \"{}\"?", meant));
  for (const char* wrong : {"num_tasks", "num_epochs", "num", "mkl", ""})
    EXPECT_EQ(suggest(wrong, valid), "expected one of: num_gpus, num_batches, xla, mobilenet_v2")
        << wrong;
}

TEST(LineEnds, OfEveryKindBecomeNewlines) {
  EXPECT_EQ(with_newlines("a\r\nb\rc\n\r\r\nd"), "a\nb\nc\n\n\nd");
}

}  // namespace
}  // namespace cnnbench
