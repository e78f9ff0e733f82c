#include "results/import/headings.hpp"

#include <map>
#include <regex>

#include "base/fold.hpp"
#include "base/letters.hpp"
#include "engine/models/catalogue.hpp"
#include "schema/fields.hpp"

namespace cnnbench {
namespace {

std::string letters_and_digits(std::string_view text) {
  return to_lower(only_letters(in_half_width(text)));
}

}  // namespace

std::string column_meaning(std::string_view heading) {
  static const auto kMeanings = [] {
    std::map<std::string, std::string> meanings;
    const auto add = [&](const std::string& ours, std::string_view theirs) {
      for (const std::string& name : split(theirs, ' ')) meanings[name] = ours;
    };
    for (const Field& column : all_columns()) {
      if (column.name == "rate") break;
      add(column.name, letters_and_digits(column.name));
    }
    add("model", "models modelname network net arch architecture");
    add("system", "machine cluster systemname config configuration platform hardware name");
    add("device_name", "namegpu gpu gpuname gpumodel");
    add("gpus", "numgpu numgpus gpus gpucount ngpu ngpus");
    add("batch_size", "batch bs trainbatchsize inferbatchsize batchperdevice");
    add("toolchain", "framework build software");
    add("precision", "dtype");
    add("unit", "unit units metric");
    for (const char* stem : {"", "train", "training", "infer", "inference"}) {
      add("images_per_second", fmt::format("{}throughput", stem));
      for (const char* what : {"images", "image", "img", "imgs", "samples", "examples"}) {
        for (const char* unit : {"s", "sec", "second", "persec", "persecond"}) {
          const std::string name = fmt::format("{}{}", what, unit);
          if (name != "images" && name != "imgs")
            add("images_per_second", fmt::format("{0}{1} {0}throughput{1}", stem, name));
        }
      }
    }
    return meanings;
  }();
  std::string name = to_lower(heading);
  if (const std::size_t slash = name.find("img/s"); slash != std::string::npos)
    name.replace(slash, 3, "images");
  return value_or(kMeanings, letters_and_digits(name), "");
}

std::string own_column(const std::string& heading) {
  const Field* field = find_field(heading);
  return field != nullptr && field->is_column ? heading : column_meaning(heading);
}

std::string mode_in_heading(std::string_view heading) {
  const std::string name = letters_and_digits(heading);
  return name.starts_with("train") ? "training" : name.starts_with("infer") ? "forward" : "";
}

std::optional<std::string> known_model(std::string_view text) {
  static const auto kImageModels = [] {
    std::map<std::string, std::optional<std::string>> models;
    for (const Model& model : all_models()) {
      if (model.sequence_length == 0) models.emplace(plain_model_name(model.name), model.name);
    }
    return models;
  }();
  return value_or(kImageModels, plain_model_name(text), std::nullopt);
}

std::optional<std::int64_t> batch_in_heading(std::string_view heading) {
  static const std::regex kBatch("(?:bs|batch|batchsize)([1-9][0-9]{0,8})");
  const std::string name = letters_and_digits(heading).substr(0, 100);
  std::smatch match;
  return std::regex_match(name, match, kBatch) ? parse_integer(match.str(1)) : std::nullopt;
}

bool names_other_measure(std::string_view heading) {
  // The names of systems and models hold some of these too, as `TACC` and `POWER9` do.
  static const std::regex kMeasure(
      R"(time\b|\btime|latency|param|accuracy|top ?[15]|size|count\b|memory|price|cost\b|watt|total|average|score|)"
      R"(version|driver|clock|\b(ms|acc[15]?|power(?! ?[0-9])|mean|avg|notes?|comments?|year|cores|tdp|v?ram|speed ?up|)"
      R"(ratio|efficiency|rank)\b|^ ?(cuda|cudnn|rocm|python|id|no|nr|index|run)? ?$)");
  return std::regex_search(to_lower(only_letters(in_half_width(heading.substr(0, 200)), "", " ")),
                           kMeasure);
}

}  // namespace cnnbench
