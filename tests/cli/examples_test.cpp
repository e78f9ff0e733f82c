#include <gmock/gmock.h>
#include <wordexp.h>

#include "base/fold.hpp"
#include "cli/command.hpp"
#include "cli/help.hpp"

namespace cnnbench {
namespace {

std::vector<std::string> shell_words(const std::string& line) {
  wordexp_t expanded{};
  if (::wordexp(line.c_str(), &expanded, WRDE_NOCMD) != 0) return {};
  std::vector<std::string> words(expanded.we_wordv, expanded.we_wordv + expanded.we_wordc);
  ::wordfree(&expanded);
  return words;
}

using HelpOfACommand = testing::TestWithParam<std::string>;

TEST_P(HelpOfACommand, HasExamplesThatParse) {
  const Command& command = find_command(GetParam());
  EXPECT_FALSE(command.examples.empty());
  for (const std::string& example : command.examples) {
    const std::vector<std::string> words = shell_words(example);
    // A launcher may stand before it.
    const auto own = std::ranges::search(words, std::vector<std::string>{"cnnbench", command.name});
    ASSERT_FALSE(own.empty()) << example;
    EXPECT_NO_THROW(parse_arguments(command, {own.end(), words.end()})) << example;
    EXPECT_THAT(help_text(command), testing::HasSubstr(example));
  }
}

TEST_P(HelpOfACommand, SaysWhatEachFlagTakes) {
  for (const Option& option : find_command(GetParam()).options) {
    EXPECT_EQ(option.value.empty(), option.is_positional() || option.form == kSwitch)
        << option.name;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, HelpOfACommand,
                         testing::ValuesIn(each(all_commands(), &Command::name)),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace cnnbench
