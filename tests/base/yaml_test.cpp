#include "base/yaml.hpp"

#include <gmock/gmock.h>

namespace cnnbench {
namespace {

TEST(Yaml, TakesNoBreakSpacesForSpaces) {
  const Yaml yaml = parse_yaml("a:\n\u00A0\u00A0b:\u00A0echo\u00A0x", "m.yaml");
  EXPECT_EQ(yaml.items.at(0).items.at(0).text, "echo x");
}

TEST(Yaml, NamesWhatPastedTextHasWrong) {
  for (const auto& [text, cause] : {std::pair{"a:\n  b: 1\n\tc: 2", "spaces, not tabs"},
                                    {"```yaml\na: 1\n```", "``` from line 1"},
                                    {"// ours\n{\"a\": 1}", "line 1 with #"}}) {
    EXPECT_THAT([text = text] { parse_yaml(text, "m.yaml"); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace cnnbench
