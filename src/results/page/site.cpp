#include "results/page/site.hpp"

#include "base/lines.hpp"
#include "base/text.hpp"

namespace cnnbench::page {
namespace {

/// Each item of a list, or each part of a text between blank lines.
std::vector<std::string> paragraphs_of(const Yaml& value, const char* key) {
  std::vector<std::string> paragraphs;
  for (const Yaml& item : value.list(key)) {
    for (const std::string& part : split(replace_all(item.scalar(key), "\n\n", "\f"), '\f')) {
      if (!trim(part).empty()) paragraphs.emplace_back(trim(replace_all(part, "\n", " ")));
    }
  }
  return paragraphs;
}

std::string data_address(const fs::path& file) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 20U;
  static const std::map<std::string, const char*> kTypes{{".png", "png"},   {".jpg", "jpeg"},
                                                         {".jpeg", "jpeg"}, {".svg", "svg+xml"},
                                                         {".gif", "gif"},   {".webp", "webp"}};
  const auto type = kTypes.find(to_lower(file.extension().string()));
  if (type == kTypes.end())
    throw InputError("the logo {} must be a PNG, JPEG, SVG, GIF or WebP file",
                     quote(file.filename().string()));
  std::string address = fmt::format("data:image/{},", type->second);
  for (const unsigned char c : read_input_file(file, kMostBytes))
    address += c < 0x80 && std::isalnum(c) != 0 ? std::string(1, static_cast<char>(c))
                                                : fmt::format("%{:02X}", c);
  return address;
}

}  // namespace

const char* const kSiteTemplate =
    R"(# Your own words for the page. `cnnbench report` reads this file, and never changes it.
# title: Training benchmarks at our centre
# introduction: What these figures are for.
# advice:
#   - Keep data sets on the scratch file system.
# contact: help@example.org
# logo: logo.png
# job_script: |
#   #!/bin/bash
#   #SBATCH --gpus=1
# references: [vendor-figures.csv]
# score:
#   base: the name of a system
#   weights: {resnet50: 3, gpt2: 1}
#   prices: {the name of a system: 410000}
)";

Site read_site(const fs::path& file) {
  const Yaml yaml = parse_yaml(decode_text(read_input_file(file, kMostYamlBytes)), file.string());
  Site site;
  if (yaml.type == Yaml::Type::kEmpty) return site;
  yaml.map("the site's file")
      .allow_only({"title", "introduction", "advice", "contact", "logo", "job_script", "references",
                   "score"},
                  "key");
  const auto given = [](const Yaml& map, const char* key) {
    const Yaml* value = map.find(key);
    return value != nullptr && value->type != Yaml::Type::kEmpty ? value : nullptr;
  };
  for (const auto& [key, text] : {std::pair{"title", &site.title},
                                  {"contact", &site.contact},
                                  {"job_script", &site.job_script}}) {
    if (const Yaml* value = given(yaml, key)) *text = trim(value->scalar(key));
  }
  for (const auto& [key, texts] :
       {std::pair{"introduction", &site.introduction}, {"advice", &site.advice}}) {
    if (const Yaml* value = given(yaml, key)) *texts = paragraphs_of(*value, key);
  }
  if (const Yaml* logo = given(yaml, "logo"))
    site.logo = logo->convert(
        "logo", [&](const std::string& name) { return data_address(file.parent_path() / name); });
  if (const Yaml* references = given(yaml, "references")) {
    for (const Yaml& name : references->list("references"))
      site.references.push_back(file.parent_path() / name.scalar("references"));
  }
  if (const Yaml* score = given(yaml, "score")) {
    score->map("score").allow_only({"base", "weights", "prices"}, "key of score");
    if (const Yaml* base = given(*score, "base")) site.base = *base;
    if (const Yaml* weights = given(*score, "weights")) site.weights = Weights(*weights);
    if (const Yaml* prices = given(*score, "prices")) site.prices = prices->map("prices");
  }
  return site;
}

}  // namespace cnnbench::page
