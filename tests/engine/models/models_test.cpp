#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/random.hpp"
#include "engine/graph/graph_json.hpp"
#include "engine/graph/parameters.hpp"
#include "engine/models/catalogue.hpp"
#include "run/verify/agreement.hpp"

namespace cnnbench {
namespace {

std::vector<std::vector<std::string>> table_rows(const std::string& name) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& line : split(trim(read_file(tables_folder() / name)), '\n')) {
    rows.push_back(split(line, '\t'));
  }
  return {rows.begin() + 1, rows.end()};
}

TEST(Models, HaveTheSizesOfTheSummary) {
  const auto rows = table_rows("summary.tsv");
  ASSERT_EQ(std::ssize(rows), std::ranges::count(all_models(), true, &Model::has_table));
  for (const auto& row : rows) {
    const Model& model = find_model(row[0]);
    const Graph graph = model.build();
    EXPECT_EQ(fmt::format("{} {} {} {}", model.image_size, count_trainable(graph),
                          forward_macs(graph), model.default_batch),
              join({row[1], row[2], row[3], row[4]}, " "));
  }
}

TEST(Models, HaveTheLayersOfTheirTables) {
  for (const Model& model : all_models()) {
    if (!model.has_table) continue;
    const Graph graph = model.build();
    const auto rows = table_rows(model.name + ".tsv");
    ASSERT_EQ(rows.size(), graph.nodes.size()) << model.name;
    for (std::size_t id = 1; id < rows.size(); ++id) {
      const Node& node = graph.nodes[id];
      const auto& [y, x] = node.window;
      SCOPED_TRACE(fmt::format("{} row {}", model.name, id));
      EXPECT_EQ(name_of(node.op), rows[id][1]);
      EXPECT_EQ(fmt::format("{}", fmt::join(node.inputs, ",")), rows[id][2]);
      if (node.is("batch_norm")) {
        EXPECT_EQ(fmt::format("{}eps={}", node.attribute("scale") != 0 ? "scale," : "",
                              node.attribute("epsilon")),
                  rows[id][6]);
      }
      if (node.is("pad_channels")) {
        EXPECT_EQ(
            fmt::format("before={},after={}", node.attribute("before"), node.attribute("after")),
            rows[id][6]);
      }
      if (!node.has_window()) continue;
      EXPECT_EQ(fmt::format("{}x{} {}x{} {},{},{},{} {}x{}x{}", y.kernel, x.kernel, y.stride,
                            x.stride, y.pad_before, y.pad_after, x.pad_before, x.pad_after,
                            node.output.height, node.output.width, node.output.channels),
                join({rows[id][3], rows[id][4], rows[id][5], rows[id][7]}, " "));
    }
  }
}

TEST(Models, SurviveJsonAndDifferInHash) {
  std::set<std::string> hashes;
  for (const Model& model : all_models()) {
    const Graph graph = model.build();
    EXPECT_EQ(graph_hash(graph_from_json(graph_to_json(graph), graph.name)), graph_hash(graph));
    EXPECT_TRUE(hashes.insert(graph_hash(graph)).second);
  }
}

TEST(ReferenceStep, UsesThePublishedRandomNumbers) {
  EXPECT_FLOAT_EQ(uniform(0, 0), 0.76662159F);
  EXPECT_FLOAT_EQ(uniform(5, 1), -0.11696720F);
}

TEST(ReferenceStep, NoLimitDependsOnAModelsName) {
  for (const Model& model : all_models()) {
    Graph renamed = model.build();
    renamed.name = "another";
    for (const Precision precision : {Precision::kFp32, Precision::kBf16})
      EXPECT_EQ(tolerance(renamed, precision).worst_norm,
                tolerance(model.build(), precision).worst_norm)
          << model.name;
  }
}

TEST(ReferenceStep, OneWrongNormOrLossFailsIt) {
  const StepValues wanted = read_expected(tables_folder(), "alexnet");
  const auto passes = [&](const auto& change) {
    StepValues got = wanted;
    change(got);
    return errors_of(got, wanted)
        .within(tolerance(find_model("alexnet").build(), Precision::kFp32));
  };
  EXPECT_TRUE(passes([](StepValues&) {}));
  EXPECT_FALSE(passes([](StepValues& got) { got.loss += 1e-3; }));
  EXPECT_FALSE(passes([](StepValues& got) { got.loss = NAN; }));
  EXPECT_FALSE(passes([](StepValues& got) { got.gradient_norms[3] *= 1.02; }));
  EXPECT_FALSE(passes([](StepValues& got) { got.gradient_norms[3] = NAN; }));
  EXPECT_FALSE(passes([](StepValues& got) { got.gradient_norms.pop_back(); }));
}

}  // namespace
}  // namespace cnnbench
