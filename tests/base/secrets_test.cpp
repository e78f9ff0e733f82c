#include "base/secrets.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

namespace cnnbench {
namespace {

TEST(Secrets, AreToldByTheirNames) {
  for (const char* name : {"HF_TOKEN", "WANDB_API_KEY", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD",
                           "MYSQL_PWD", "--api-key", "NCCL_AUTH", "githubToken", "KEY"})
    EXPECT_TRUE(looks_secret(name)) << name;
  for (const char* name : {"TOKENIZERS_PARALLELISM", "MAX_TOKENS", "NCCL_IB_PKEY", "PWD", "PATH",
                           "key", "pass", "OMP_NUM_THREADS"})
    EXPECT_FALSE(looks_secret(name)) << name;
}

TEST(Secrets, AreHiddenHoweverTheyAreWritten) {
  for (const auto& [text, wanted] : std::vector<std::pair<std::string, std::string>>{
           {"export HF_TOKEN=abc; run", "export HF_TOKEN=(hidden); run"},
           {"env: {HF_TOKEN: a b, X: 1}", "env: {HF_TOKEN: (hidden), X: 1}"},
           {R"({"API_KEY": "a\"b,c", "X": 1})", R"x({"API_KEY": "(hidden)", "X": 1})x"},
           {"login --token 'a b' --quiet", "login --token '(hidden)' --quiet"},
           {"pip -i https://me:abc@mirror/x", "pip -i https://(hidden)@mirror/x"},
           {"the backward pass: 3 ms, HF_TOKEN", "the backward pass: 3 ms, HF_TOKEN"}})
    EXPECT_EQ(Secrets().hide(text), wanted);
}

TEST(Secrets, StayHiddenAmongAnyText) {
  const std::vector<std::string> pieces{"A_KEY", "=",   ":", " ",       "\"", "'",
                                        "\\",    "://", "@", "--token", "x",  "\n"};
  std::mt19937 random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text;
    for (auto count = random() % 10; count > 0; --count) text += pieces[random() % pieces.size()];
    ASSERT_EQ(Secrets().hide(fmt::format("{0} \nB_TOKEN=qqq\n{0}", text)).find("qqq"),
              std::string::npos)
        << text;
  }
}

}  // namespace
}  // namespace cnnbench
