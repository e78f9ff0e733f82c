#include "results/page/anonymize.hpp"

#include <fmt/format.h>

#include <regex>

#include "base/process.hpp"
#include "base/text.hpp"
#include "results/folder/result_file.hpp"

namespace cnnbench::page {
namespace {

constexpr std::size_t kLongestPiece = 4000;  // std::regex recurses for each character

bool is_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

/// A status is one of our own words, whatever a user or a host is called.
void for_each_text(Json& json, const std::function<void(Json&)>& visit) {
  if (json.is_string()) return visit(json);
  if (!json.is_structured()) return;
  for (const auto& item : json.items()) {
    if (item.key() != "status") for_each_text(item.value(), visit);
  }
}

/// It first learns the names from all that will be published, so that it also finds them where
/// nothing marks them as such.
class Anonymizer {
 public:
  Anonymizer();

  void learn_result(const Result& result);
  void learn_host(const std::string& name);
  void learn_text(const std::string& text);

  std::string clean(const std::string& text) const;
  void clean_result(Result& result) const;

 private:
  std::map<std::string, std::string> replacements_;
  int hosts_ = 0;
};

Anonymizer::Anonymizer() {
  for (const char* name : {"USER", "LOGNAME"}) {
    if (const auto user = environment_variable(name); user && !user->empty())
      replacements_[*user] = "USER";
  }
  if (const auto home = environment_variable("HOME"); home && home->size() > 1)
    replacements_[*home] = "~";
}

void Anonymizer::learn_host(const std::string& name) {
  if (name.empty() || replacements_.contains(name)) return;
  replacements_[name] = replacements_[name.substr(0, name.find('.'))] =
      fmt::format("host{}", ++hosts_);
}

void Anonymizer::learn_result(const Result& result) {
  learn_host(result.host);
  learn_host(result.slowest_host);
  for (const Run& run : result.runs) {
    const Facts& host = run.provenance.host;
    learn_host(host.text("name"));
    std::vector<Endpoint> places{{"", host.text("slurm_node"), host.list("switches")}};
    if (run.probe && run.probe->links)
      std::ranges::copy(run.probe->links->endpoints, std::back_inserter(places));
    for (const Endpoint& place : places) {
      learn_host(place.host);
      for (const std::string& name : place.switches)
        replacements_.emplace(name, fmt::format("switch{}", replacements_.size()));
    }
  }
  Json json = result_to_json(result);
  for_each_text(json, [&](const Json& text) { learn_text(text); });
}

void Anonymizer::learn_text(const std::string& text) {
  static const std::vector<std::pair<std::regex, const char*>> kPatterns{
      {std::regex(R"(([\w.+-]+@[\w-]+(?:\.[\w-]+)+))"), "EMAIL"},
      {std::regex(R"(([\w.+-]+)@[\w-]+\.[A-Za-z])"), "USER"},
      {std::regex(R"((/(?:home\d*|[Uu]sers?|u|scratch/users?)/[\w.-]+))"), "~"},
      {std::regex(R"(/(?:home\d*|[Uu]sers?|u|scratch/users?|scratch)/([\w.-]+))"), "USER"},
      {std::regex(
           R"((?:[Aa]ccount["']?[=: ]+|#SBATCH +-A *|wckey[=: ]+|reservation[=: ]+)["']?([\w.-]+))"),
       "ACCOUNT"},
      {std::regex(
           R"((?:nodelist["']?[=: ]+|#SBATCH +(?:-w *|-x *|--exclude=))["']?([\w.,\[\]-]*[\w\]]))"),
       "HOSTS"},
      {std::regex(R"(rank \d+ on ([\w.-]+))"), "HOST"}};
  const auto has = [&](const char* sign) { return text.find(sign) != std::string::npos; };
  if (!std::ranges::any_of(std::array{"@", "/home", "/u", "/U", "/scratch", "ccount", "#SBATCH",
                                      "nodelist", "rank ", "reservation"},
                           has))
    return;
  for (const std::string& whole : split(text, '\n')) {
    const std::string line = whole.substr(0, kLongestPiece);
    for (const auto& [pattern, replacement] : kPatterns) {
      for (std::sregex_iterator match(line.begin(), line.end(), pattern), end; match != end;
           ++match)
        replacements_.emplace(match->str(1), replacement);
    }
  }
}

std::string Anonymizer::clean(const std::string& text) const {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    // The longest name that starts here, and neither starts nor ends inside a word.
    const std::pair<const std::string, std::string>* found = nullptr;
    if (at == 0 || !is_word(text[at - 1]) || !is_word(text[at]) ||
        (at >= 2 && text[at - 2] == '-')) {
      for (auto name = replacements_.lower_bound(text.substr(at, 1));
           name != replacements_.end() && name->first[0] == text[at]; ++name) {
        const std::size_t end = at + name->first.size();
        if (text.compare(at, name->first.size(), name->first) == 0 &&
            (end == text.size() || !is_word(text[end])))
          found = &*name;
      }
    }
    result += found != nullptr ? found->second : text.substr(at, 1);
    at += found != nullptr ? found->first.size() : 1;
  }
  return result;
}

void Anonymizer::clean_result(Result& result) const {
  Json json = result_to_json(result);
  for_each_text(json, [&](Json& text) { text = clean(text); });
  result = result_from_json(std::move(json));
}

/// Calls `on_result` and `on_text` for all that comes from the folders.
void for_each_part(Content& content, const std::function<void(Result&)>& on_result,
                   const std::function<void(std::string&)>& on_text) {
  for (System& system : content.systems) {
    on_text(system.name);
    std::ranges::for_each(system.results, on_result);
    std::ranges::for_each(system.other_days, on_result);
    for (history::Series& series : system.histories) {
      on_result(series.latest);
      for (history::Change& change : series.changes) {
        for (Difference& difference : change.differences) {
          on_text(difference.base);
          on_text(difference.other);
        }
      }
    }
  }
  for (Listing& script : content.scripts) on_text(script.text);
  if (!content.acceptance) return;
  for (NodeVerdict& node : content.acceptance->nodes) {
    on_text(node.name);
    on_text(node.reason);
    for (NodeRate& rate : node.rates) on_text(rate.cell);
  }
  std::ranges::for_each(content.acceptance->fabric_faults, on_text);
  for (auto& row : content.acceptance->nodes_sheet) std::ranges::for_each(row, on_text);
}

}  // namespace

void anonymize(Content& content) {
  Anonymizer anonymizer;
  if (content.acceptance) {
    for (const NodeVerdict& node : content.acceptance->nodes) anonymizer.learn_host(node.name);
  }
  for_each_part(content, std::bind_front(&Anonymizer::learn_result, &anonymizer),
                std::bind_front(&Anonymizer::learn_text, &anonymizer));
  for_each_part(content, std::bind_front(&Anonymizer::clean_result, &anonymizer),
                [&](std::string& text) { text = anonymizer.clean(text); });
  // The site's file names systems as the results do, and a system may go by its host.
  if (content.site.base) content.site.base->text = anonymizer.clean(content.site.base->text);
  if (!content.site.prices) return;
  for (Yaml& system : content.site.prices->keys) system.text = anonymizer.clean(system.text);
}

}  // namespace cnnbench::page
