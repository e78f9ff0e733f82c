#include "schema/work.hpp"

namespace cnnbench {

Work::Work(const Result& result, unsigned ignored) : ran_(result.ok()) {
  for (const Trait& trait : all_traits()) {
    if ((trait.roles & (kWork | ignored)) != kWork) continue;
    const bool was_asked = trait.setting != nullptr && !result.settings.empty();
    values_.push_back(
        {&trait, trait.value(result), was_asked ? setting_in(result, *trait.setting) : ""});
  }
}

std::optional<std::string> Work::difference(const Work& other) const {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const Value& ours = values_[i];
    const Value& theirs = other.values_[i];
    // A setting that neither run made use of, such as an image model's `sequence_length`.
    if (ran_ && other.ran_ && ours.actual.empty() && theirs.actual.empty()) continue;
    const auto known =
        ours.actual.empty() || theirs.actual.empty() ? &Value::asked : &Value::actual;
    if (!(ours.*known).empty() && !(theirs.*known).empty() && ours.*known != theirs.*known)
      return fmt::format("{} is {}, not {}", ours.trait->name, theirs.*known, ours.*known);
  }
  return std::nullopt;
}

std::vector<std::string> Work::unconfirmed(const Work& other) const {
  const auto is_unsaid = [](const Value& value) {
    return value.actual.empty() && value.asked.empty();
  };
  std::vector<std::string> names;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const std::string& name = values_[i].trait->name;
    if ((is_unsaid(values_[i]) || is_unsaid(other.values_[i])) &&
        (name == "batch_size" || name == "precision" || name == "mode"))
      names.push_back(name);
  }
  return names;
}

void Work::complete(const Work& other) {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    for (const auto part : {&Value::actual, &Value::asked}) {
      if ((values_[i].*part).empty()) values_[i].*part = other.values_[i].*part;
    }
  }
  ran_ = ran_ || other.ran_;
}

}  // namespace cnnbench
