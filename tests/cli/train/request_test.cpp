#include "cli/train/request.hpp"

#include <gmock/gmock.h>

#include <random>

#include "base/fold.hpp"
#include "cli/train/absl_flags.hpp"
#include "cli/train/foreign_flags.hpp"
#include "schema/settings.hpp"

namespace cnnbench {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

TrainRequest request_of(const std::string& line, int processes = 1) {
  std::optional<OuterLaunch> launch;
  if (processes > 1) launch = {"mpirun", 0, processes};
  return read_train_request(split(replace_all(line, "DATA", "/"), ' '), {.topology = {}, .gpus = 8},
                            launch);
}

std::vector<std::string> problems_with(const std::string& line, int processes = 1) {
  try {
    request_of(line, processes);
    return {};
  } catch (const InputError& error) {
    return split(error.what(), '\n');
  }
}

std::string work_asked_by(const std::string& line, int processes = 1) {
  const auto problems = problems_with(line, processes);
  const auto flag_of = [](const std::string& text) {
    return text.substr(0, text.find_first_of(" :="));
  };
  if (!problems.empty()) return "refused: " + join(each(problems, flag_of), " ");
  const Cell cell = request_of(line, processes).cell;
  return fmt::format("{} batches of {} x {}, {} in {} on {}", cell.num_batches, cell.device.ranks(),
                     cell.recipe.batch_size, cell.model, name_of(cell.recipe.precision),
                     name_of(cell.device.device));
}

std::vector<std::vector<std::string>> rows_beside_this_test(const char* name) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& line :
       split(trim(read_file(fs::path(CNNBENCH_TESTS) / "cli/train" / name)), '\n')) {
    if (!line.starts_with('#')) rows.push_back(split(line, '\t'));
  }
  return rows;
}

/// All of a request but its notes.
std::string effect_of(const TrainRequest& request) {
  const Cell& cell = request.cell;
  const auto settings =
      each(declared_settings(), [&](const Setting& key) { return key.show(cell); });
  return fmt::format("{} {} {} {} {} {} {}", join(settings, " "), cell.model,
                     encode(cell.device).dump(), cell.recipe.accuracy_every, request.data.name,
                     request.display_every, request.profiles);
}

TEST(TrainFlags, EachOfTfCnnBenchmarksWorksIsNotedOnceOrIsRefusedWithAdvice) {
  const auto flags = rows_beside_this_test("tf_cnn_benchmarks_flags.tsv");
  ASSERT_EQ(flags.size(), 138);
  const std::map<std::string, std::string> values{
      {"model", "lenet"}, {"data_name", "cifar10"}, {"data_dir", "/tmp"},
      {"device", "cpu"},  {"optimizer", "adam"},    {"variable_update", "parameter_server"}};
  const std::string base = "--num_gpus=2 --data_dir=DATA ";
  for (const auto& row : flags) {
    const std::string flag = "--" + row[0];
    const std::string other = row[1] == "boolean" ? (row[2] == "True" ? "False" : "True")
                              : row[1] == "float" ? "0.5"
                                                  : value_or(values, row[0], "3");
    const std::string line = fmt::format("{0}{1}={2} {1}={2}", base, flag, other);
    if (const auto problems = problems_with(line); !problems.empty()) {
      EXPECT_THAT(
          problems,
          ElementsAre(::testing::MatchesRegex(flag + " is .* would change the work .*; .+")));
      continue;
    }
    const TrainRequest request = request_of(line);
    const auto notes = std::ranges::count_if(request.notes, [&](const std::string& note) {
      return note.starts_with(flag + " has no effect: ");
    });
    EXPECT_EQ(notes, effect_of(request) == effect_of(request_of(base)) ? 1 : 0) << flag;
  }
}

TEST(TrainFlags, AllDefaultsOfTfCnnBenchmarksAreTakenTogether) {
  std::string line;
  for (const auto& row : rows_beside_this_test("tf_cnn_benchmarks_flags.tsv"))
    line += fmt::format("--{}={} ", row[0], row[2] == "-" ? "" : row[2]);
  EXPECT_EQ(work_asked_by(line), "100 batches of 1 x 32, trivial in fp32 on gpu");
  EXPECT_EQ(work_asked_by(line + "--num_gpus=4 --data_dir=DATA --use_fp16"),
            "100 batches of 4 x 32, trivial in fp16 on gpu");
}

TEST(TrainFlags, PublicCommandLinesGiveTheirAnswers) {
  const auto rows = rows_beside_this_test("public_command_lines.tsv");
  EXPECT_GT(rows.size(), 10);
  for (const auto& row : rows)
    EXPECT_EQ(work_asked_by(row[2], std::stoi(row[1])), row[3]) << row[0];
}

TEST(TrainFlags, TheExamplesOfTheHelpAreTaken) {
  for (const std::string& example : find_command("train").examples)
    EXPECT_THAT(problems_with(example.substr(example.find("--", example.find("train"))), 2),
                IsEmpty());
}

TEST(TrainFlags, AreRefusedOnlyWhereTheyWouldChangeTheWork) {
  for (const auto& [flag, where] :
       std::map<std::string, std::string>{{"--resize_method=crop", "--data_dir=DATA"},
                                          {"--datasets_use_caching", "--data_dir=DATA"},
                                          {"--datasets_repeat_cached_sample", "--data_dir=DATA"},
                                          {"--fp16_vars", "--use_fp16"},
                                          {"--staged_vars", "--num_gpus=2"},
                                          {"--variable_consistency=relaxed", "--num_gpus=2"},
                                          {"--nocross_replica_sync", "--num_gpus=2"}}) {
    EXPECT_THAT(problems_with(flag), IsEmpty());
    EXPECT_THAT(problems_with(join({flag, where}, " ")),
                ElementsAre(HasSubstr("would change the work")))
        << flag;
  }
  EXPECT_THAT(problems_with("--eval"), ElementsAre(HasSubstr("use --forward_only")));
  EXPECT_THAT(problems_with("--job_name=ps"), ElementsAre(HasSubstr("--variable_update=horovod")));
  EXPECT_THAT(problems_with("--trt_mode=INT8"), ElementsAre(HasSubstr("--precision")));
  EXPECT_THAT(problems_with("--gradient_clip=5"), ElementsAre(HasSubstr("not clipped")));
  EXPECT_THAT(problems_with("--stop_at_top_1_accuracy=0.749"), ElementsAre(HasSubstr("`target:")));
}

TEST(TrainFlags, AllProblemsComeAtOnceWithASpellingOnlyForANearMiss) {
  EXPECT_THAT(
      problems_with("--num_gus 8 --num_cpus_used=2 stray --nodistortoins --batch_size --eval "
                    "--model=resnet5 --optimizer=lion --data_dir=/absent --use_fp16=maybe"),
      ElementsAre(HasSubstr("did you mean \"--num_gpus\"?"),
                  "unknown flag \"--num_cpus_used\" for `train`; --help lists them",
                  StartsWith("\"stray\" is not a flag"), HasSubstr("\"--nodistortions\"?"),
                  "--batch_size needs a value", HasSubstr("\"maybe\""), HasSubstr("\"resnet50\"?"),
                  HasSubstr("\"lion\""), HasSubstr("\"/absent\""), StartsWith("--eval is")));
}

TEST(TrainFlags, EpochsCountTheGlobalBatchAndTheNamedDataSet) {
  EXPECT_THAT(work_asked_by("--model=resnet56 --num_epochs=2"),
              StartsWith("782 batches of 1 x 128"));
  EXPECT_THAT(
      work_asked_by("--data_name=cifar10 --batch_size=100 --num_epochs=1 --variable_update=horovod",
                    5),
      StartsWith("100 batches of 5 x 100"));
  EXPECT_THAT(work_asked_by("--num_epochs=1e-9 --num_batches=0"), StartsWith("1 batches"));
  EXPECT_THAT(problems_with("--num_epochs=1 --num_batches=5"),
              ElementsAre(HasSubstr("give only one")));
  EXPECT_THAT(problems_with("--num_epochs=1e6 --batch_size=1"),
              ElementsAre(HasSubstr("the most is")));
  EXPECT_THAT(problems_with("--model=gpt2 --num_epochs=1 --print_training_accuracy"),
              ElementsAre(HasSubstr("language model"), HasSubstr("language model")));
}

TEST(TrainFlags, AModelMustBelongToItsDataSet) {
  const Cell trivial = request_of("--data_name=cifar10").cell;
  EXPECT_EQ(std::pair(trivial.image_size, trivial.num_classes), std::pair(32, 11));
  EXPECT_EQ(request_of("--data_name=synthetic --model=vgg16").data.name, "imagenet");
  EXPECT_THAT(problems_with("--data_name=cifar10 --model=alexnet"),
              ElementsAre(HasSubstr("no alexnet for cifar10")));
  EXPECT_THAT(problems_with("--data_name=imagenet --model=resnet20"),
              ElementsAre(HasSubstr("--data_name=cifar10")));
  EXPECT_THAT(problems_with("--model=official_resnet50"), ElementsAre(HasSubstr("resnet50_v1.5")));
  EXPECT_THAT(problems_with("--model=ssd300 --data_name=coco"),
              ElementsAre(HasSubstr("\"coco\""), HasSubstr("FILE.py")));
}

TEST(TrainFlags, AnEmptyValueUndoesAnEarlierOneAndSaysSo) {
  const TrainRequest request = request_of("--batch_size=7 --batch_size= --data_dir= --use_fp16=");
  EXPECT_EQ(effect_of(request), effect_of(request_of("")));
  EXPECT_THAT(request.notes, Contains("--batch_size is empty, so it has its default"));
}

TEST(TrainFlags, TheManualAnswersEachThatSetsNothing) {
  const std::string page = read_file(fs::path(CNNBENCH_SOURCE_DIR) / "docs/train.md");
  const std::size_t refused = page.find("## Flags that are refused");
  for (const ForeignFlag& flag : foreign_flags()) {
    const std::size_t at = page.find(fmt::format("`{}`", flag.option.name));
    ASSERT_NE(at, std::string::npos) << flag.option.name;
    EXPECT_EQ(at > refused, flag.matters != ForeignFlag::Matters::kNever) << flag.option.name;
  }
}

TEST(AbslFlags, EverySpellingOfALineReadsAlike) {
  const std::vector<Option> known{{"batch_size", kValue, ""},
                                  {"seed", kValue, ""},
                                  {"dir", kValue, ""},
                                  {"xla", kSwitch, ""},
                                  {"noise", kSwitch, ""}};
  using Spellings = std::vector<std::vector<std::string>>;
  const std::vector<Spellings> flags{
      {{"--batch_size=64"}, {"-batch_size", "64"}, {"--batch-size", "64"}, {"-Batch_Size=64"}},
      {{"--seed=-1"}, {"--seed", "-1"}},
      {{"--dir="}, {"--dir", ""}, {"--dir=a=b", "-dir="}},
      {{"--xla"},
       {"--xla", "True"},
       {"-xla=t"},
       {"--xla", "1"},
       {"--noxla", "--xla=TRUE"},
       {"--xla", ""}},
      {{"--nonoise"}, {"-nonoise"}, {"--noise", "False"}, {"--noise=0"}, {"--noise", "f"}},
      {{}, {"--"}}};
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    auto picked = each(flags, [&](const Spellings& all) { return all[random() % all.size()]; });
    std::ranges::shuffle(picked, random);
    std::vector<std::string> words;
    for (const auto& part : picked) words.insert(words.end(), part.begin(), part.end());
    const GivenFlags given = read_absl_flags(words, known);
    const std::map<std::string, std::string> wanted{
        {"batch_size", "64"}, {"seed", "-1"}, {"dir", ""}, {"xla", "true"}, {"noise", "false"}};
    ASSERT_EQ(decltype(wanted)(given.values.begin(), given.values.end()), wanted)
        << join(words, "|");
    ASSERT_THAT(given.problems, IsEmpty());
  }
}

}  // namespace
}  // namespace cnnbench
