#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "base/lines.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"

namespace cnnbench {
namespace {

using Type = Yaml::Type;

/// Builds the tree from the parser's events, which lets it stop at a limit before memory runs out.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string source, bool has_lines)
      : source_(std::move(source)), has_lines_(has_lines) {
    root_.where = where(YAML::Mark());
  }

  std::string where(const YAML::Mark& mark) const {
    return has_lines_ ? fmt::format("{}:{}:{}", source_, mark.line + 1, mark.column + 1) : source_;
  }

  const Yaml& root() const { return root_; }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Yaml value{Type::kEmpty, where(mark)};
    // The parser marks an absent value at the next token, which may be lines below its key.
    if (!open_.empty() && awaits_value(open_.back())) value.where = open_.back().keys.back().where;
    add(std::move(value), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    add({Type::kScalar, where(mark), text}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto target = anchored_.find(anchor);
    if (target == anchored_.end()) throw InputError("{}: an alias refers to itself", where(mark));
    charge(target->second, open_.size(), where(mark));
    attach(target->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open({Type::kList, where(mark)}, anchor);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open({Type::kMap, where(mark)}, anchor);
  }

  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  static bool awaits_value(const Yaml& parent) { return parent.keys.size() > parent.items.size(); }

  /// Counts a value and all inside it against the limits.
  void charge(const Yaml& value, std::size_t depth, const std::string& place) {
    if (depth > kMostYamlDepth) {
      throw InputError("{}: nested deeper than {} levels", place, kMostYamlDepth);
    }
    bytes_ += value.text.size();
    if (++values_ > kMostYamlValues || bytes_ > 8 * kMostYamlBytes) {
      throw InputError("{}: over {} values or 8 MiB of text, with aliases expanded", place,
                       kMostYamlValues);
    }
    for (const Yaml& key : value.keys) charge(key, depth + 1, place);
    for (const Yaml& item : value.items) charge(item, depth + 1, place);
  }

  void open(Yaml value, YAML::anchor_t anchor) {
    charge(value, open_.size(), value.where);
    open_.push_back(std::move(value));
    open_anchors_.push_back(anchor);
  }

  void close() {
    Yaml value = open_.back().type == Type::kMap ? merged(open_.back()) : std::move(open_.back());
    if (open_anchors_.back() != YAML::NullAnchor) anchored_[open_anchors_.back()] = value;
    open_.pop_back();
    open_anchors_.pop_back();
    attach(std::move(value));
  }

  void add(Yaml value, YAML::anchor_t anchor) {
    charge(value, open_.size(), value.where);
    if (anchor != YAML::NullAnchor) anchored_[anchor] = value;
    attach(std::move(value));
  }

  void attach(Yaml value) {
    if (open_.empty()) {
      if (value.type == Type::kEmpty) return;
      if (root_.type != Type::kEmpty) value.fail("a second YAML document starts here");
      root_ = std::move(value);
    } else if (Yaml& parent = open_.back(); parent.type == Type::kMap && !awaits_value(parent)) {
      value.scalar("a key");
      parent.keys.push_back(std::move(value));
    } else {
      parent.items.push_back(std::move(value));
    }
  }

  /// The map with its `<<` keys resolved. Its own keys win, and must differ.
  static Yaml merged(const Yaml& map) {
    Yaml result{Type::kMap, map.where};
    std::set<std::string> seen;
    const auto take = [&](const Yaml& from, std::size_t i) {
      if (!seen.insert(fold_name(from.keys[i].text)).second) return false;
      result.keys.push_back(from.keys[i]);
      result.items.push_back(from.items[i]);
      return true;
    };
    for (std::size_t i = 0; i < map.keys.size(); ++i) {
      if (map.keys[i].text != "<<" && !take(map, i)) {
        map.keys[i].fail(fmt::format("the key {} appears twice", quote(map.keys[i].text)));
      }
    }
    for (std::size_t i = 0; i < map.keys.size(); ++i) {
      if (map.keys[i].text != "<<") continue;
      for (const Yaml& base : map.items[i].list("<<")) {
        for (std::size_t j = 0; j < base.map("<<").keys.size(); ++j) take(base, j);
      }
    }
    return result;
  }

  std::string source_;
  bool has_lines_;
  Yaml root_;
  std::vector<Yaml> open_;
  std::vector<YAML::anchor_t> open_anchors_;
  std::map<YAML::anchor_t, Yaml> anchored_;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

/// yaml-cpp has no such check: it passes malformed UTF-8 and control bytes on into the values.
void require_text(const std::string& text, const TreeBuilder& builder) {
  const auto control =
      std::ranges::find_if(text, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; });
  const std::size_t bad = std::min<std::size_t>(valid_utf8_length(text), control - text.begin());
  if (bad == text.size()) return;
  const std::vector<std::string> lines = split(text.substr(0, bad), '\n');
  YAML::Mark mark;
  mark.line = static_cast<int>(lines.size()) - 1;
  mark.column = static_cast<int>(lines.back().size());
  throw InputError("{}: the byte {} is not text; save the file as UTF-8", builder.where(mark),
                   quote(text.substr(bad, 1)));
}

/// What pasted text often has, up to the line where the parser gave up, and which it does not name.
std::string likely_cause(const std::vector<std::string>& lines, std::size_t last) {
  if (lines[last].find('\t') < lines[last].find_first_not_of(" \t"))
    return "; indent with spaces, not tabs";
  for (std::size_t line = 0; line <= last; ++line) {
    if (lines[line].starts_with("```"))
      return fmt::format("; remove Markdown's ``` from line {}", line + 1);
    if (lines[line].starts_with("//"))
      return fmt::format("; start the comment on line {} with #, not //", line + 1);
  }
  return "";
}

}  // namespace

Yaml parse_yaml(std::string text, const std::string& source, bool has_lines) {
  // Text from a web page has no-break spaces, which neither YAML nor a shell takes for spaces.
  text = replace_all(with_newlines(without_byte_order_mark(text)), "\u00A0", " ");
  TreeBuilder builder(source, has_lines);
  require_text(text, builder);
  std::istringstream stream(text);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) continue;
  } catch (const YAML::Exception& error) {
    const std::vector<std::string> lines = split(text, '\n');
    const auto line = std::min<std::size_t>(std::max(error.mark.line, 0), lines.size() - 1);
    throw InputError("{}: not valid YAML ({}) near {}{}", builder.where(error.mark), error.msg,
                     quote(lines[line]), likely_cause(lines, line));
  }
  return builder.root();
}

}  // namespace cnnbench
