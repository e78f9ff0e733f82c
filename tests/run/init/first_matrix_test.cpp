#include "run/init/first_matrix.hpp"

#include <gtest/gtest.h>

#include <random>

#include "results/folder/terminal.hpp"
#include "run/matrix/matrix.hpp"

namespace cnnbench {
namespace {

std::string text_of_pieces(std::mt19937& random, const std::vector<std::string>& pieces) {
  std::string text;
  for (auto count = random() % 120; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

TEST(FirstMatrix, MeansTheSameWhateverASitePrints) {
  const std::vector<std::string> pieces{" ",  " ",  "word", "\n",   "\r",   "\t", "#",
                                        ": ", "\"", "\\",   "\xff", "\x1b", "é",  "seed: 1"};
  const TemporaryFolder folder;
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const auto noise = [&] { return text_of_pieces(random, pieces); };
    const std::string tree = "/" + text_of_pieces(random, {" ", "a", "#", "\"", "\\", "é", "[,"});
    const Survey survey{.host = noise(),
                        .machine = {{.cpu_name = noise(), .cores = {{{0}}}, .gpus = {}}},
                        .gpu_failure = noise(),
                        .module_trees = {tree},
                        .offers = {{{"pytorch", Engine::kPyTorch, {}, {"a:b/1"}}, false, noise()},
                                   {{"jax", Engine::kJax, {}, {"@gcc", "jax/1"}}, true}},
                        .notes = {noise()}};
    const std::string text = first_matrix(survey, noise());
    write_file(folder.path() / "m.yaml", text);
    const std::vector<Cell> cells = read_matrix(folder.path() / "m.yaml", {}, survey.machine).cells;
    ASSERT_EQ(cells.size(), 4) << text;
    EXPECT_EQ(cells[1].recipe.seed, 0) << text;
    EXPECT_EQ(cells[1].toolchain.modulepath, survey.module_trees) << text;
    EXPECT_EQ(cells[1].toolchain.modules, survey.offers[1].toolchain.modules) << text;
  }
}

TEST(WrappedLines, KeepEveryWordAndExceedTheTerminalOnlyWithOne) {
  const auto words_of = [](const std::string& text) {
    std::vector<std::string> words = split(replace_all(text, "\n", " "), ' ');
    std::erase(words, "");
    return words;
  };
  std::mt19937 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    const std::string text = text_of_pieces(random, {" ", " ", "a", "word", std::string(60, 'x')});
    EXPECT_EQ(words_of(wrap_lines(text)), words_of(text));
    for (const std::string& line : split(wrap_lines(text), '\n'))
      EXPECT_TRUE(line.size() <= kTerminalColumns || words_of(line).size() <= 1) << line;
  }
}

}  // namespace
}  // namespace cnnbench
