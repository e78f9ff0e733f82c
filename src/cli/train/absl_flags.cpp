#include "cli/train/absl_flags.hpp"

#include "base/fold.hpp"
#include "base/spelling.hpp"
#include "schema/values.hpp"

namespace cnnbench {
namespace {

std::optional<bool> absl_boolean(const std::string& word) {
  const std::string folded = fold_name(word);
  if (folded == "t" || folded == "f") return folded == "t";
  try {
    return read_boolean("", word);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// A negative number is a value.
bool looks_like_flag(const std::string& word) {
  return word.size() > 1 && word[0] == '-' && !parse_number(word);
}

class AbslReader {
 public:
  AbslReader(const std::vector<std::string>& words, const std::vector<Option>& known)
      : next_(words.begin()), end_(words.end()), known_(known) {}

  GivenFlags read() {
    while (next_ != end_) {
      const std::string& word = *next_++;
      // A quoted variable that is empty leaves such a word.
      if (trim(word).empty() || word == "--") continue;
      try {
        read_flag(word);
      } catch (const InputError& error) {
        given_.problems.emplace_back(error.what());
      }
    }
    return given_;
  }

 private:
  const Option* find(std::string_view name) const {
    const auto found = std::ranges::find(known_, name, &Option::name);
    return found != known_.end() ? &*found : nullptr;
  }

  bool value_follows() const { return next_ != end_ && !looks_like_flag(*next_); }

  void read_flag(const std::string& word) {
    if (!looks_like_flag(word))
      throw InputError("{} is not a flag, nor the value of one", quote(word));
    const std::size_t equals = word.find('=');
    const std::string typed = word.substr(0, equals);
    const std::string name = fold_name(typed.substr(typed.starts_with("--") ? 2 : 1));
    std::optional<std::string> value;
    if (equals != std::string::npos) value = word.substr(equals + 1);
    if (const Option* option = find(name)) {
      if (option->form == kSwitch) return read_switch(name, value);
      if (!value && !value_follows()) throw InputError("--{} needs a value", name);
      return given_.values.set(name, value ? *value : *next_++);
    }
    const Option* negated = name.starts_with("no") ? find(name.substr(2)) : nullptr;
    if (negated != nullptr && negated->form == kSwitch) {
      if (value) throw InputError("--{} takes no value, unlike --{}", name, negated->name);
      return given_.values.set(negated->name, "false");
    }
    if (!value && value_follows()) ++next_;  // its value is no second mistake
    refuse_unknown(typed, name);
  }

  void read_switch(const std::string& name, std::optional<std::string> value) {
    // After a switch, an empty word is more likely another variable than its value.
    if (!value) value = value_follows() && !trim(*next_).empty() ? *next_++ : "true";
    if (trim(*value).empty()) return given_.values.set(name, "");
    const std::optional<bool> on = absl_boolean(*value);
    if (!on) throw InputError("--{} must be true or false, not {}", name, quote(*value));
    given_.values.set(name, *on ? "true" : "false");
  }

  [[noreturn]] void refuse_unknown(const std::string& typed, const std::string& name) const {
    std::vector<std::string> names = each(known_, &Option::name);
    for (const Option& option : known_) {
      if (option.form == kSwitch && name.starts_with("no")) names.push_back("no" + option.name);
    }
    const std::optional<std::string> meant = near_miss(name, names);
    throw InputError("unknown flag {} for `train`; {}", quote(typed),
                     meant ? fmt::format("did you mean \"--{}\"?", *meant) : "--help lists them");
  }

  std::vector<std::string>::const_iterator next_;
  std::vector<std::string>::const_iterator end_;
  const std::vector<Option>& known_;
  GivenFlags given_;
};

}  // namespace

GivenFlags read_absl_flags(const std::vector<std::string>& words,
                           const std::vector<Option>& known) {
  return AbslReader(words, known).read();
}

}  // namespace cnnbench
