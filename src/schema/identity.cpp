#include "schema/identity.hpp"

#include "schema/fields.hpp"

namespace cnnbench {
namespace {

constexpr unsigned kAnyPart = kWork | kSetup | kHardware | kSampling;

Trait trait_of(const Setting& setting) {
  const Field* column = find_field(setting.key);
  const bool as_asked = column == nullptr || setting.has(kAsAsked);
  return {setting.key, setting.roles,
          [=, &setting](const Result& result) {
            if (as_asked && !result.settings.empty()) return setting_in(result, setting);
            return column != nullptr ? column->text(result) : "";
          },
          &setting};
}

/// Where two cells differ in several ways, `merge` heads a column with the first. Traits that are
/// not named here follow those of their part that are.
std::ptrdiff_t preference(const Trait& trait) {
  static const std::vector<std::string> kFirst = split(
      "batch_size precision mode image_size sequence_length num_classes data optimizer kernels "
      "deterministic "
      "variable_update readers duration device_name",
      ' ');
  return std::ranges::find(kFirst, trait.name) - kFirst.begin();
}

}  // namespace

const std::vector<Trait>& all_traits() {
  static const std::vector<Trait> kTraits = [] {
    std::vector<Trait> traits;
    for (const Setting& setting : declared_settings()) {
      if (setting.has(kAnyPart)) traits.push_back(trait_of(setting));
    }
    for (const Field& field : all_fields()) {
      if (field.has(kAnyPart))
        traits.push_back({field.name, field.roles, std::bind_front(&Field::text, &field)});
    }
    std::ranges::stable_sort(traits, {}, [](const Trait& trait) {
      return std::pair{trait.roles & kAnyPart, preference(trait)};
    });
    return traits;
  }();
  return kTraits;
}

std::string setting_in(const Result& result, const Setting& setting) {
  const std::string* asked = result.settings.find(setting.key);
  return asked != nullptr ? *asked : setting.show({});
}

std::string identity(const Result& result, Likeness likeness) {
  std::string text;
  for (const Trait& trait : all_traits()) {
    if ((trait.roles & static_cast<unsigned>(likeness)) != 0) text += trait.value(result) + "\n";
  }
  return text;
}

bool is_same_run(const Result& a, const Result& b) {
  const auto outcome = [](const Result& r) { return std::tie(r.status, r.rate, r.date, r.source); };
  return outcome(a) == outcome(b) &&
         identity(a, Likeness::kSameHardware) == identity(b, Likeness::kSameHardware) &&
         json_line(encode(a.runs)) == json_line(encode(b.runs));
}

}  // namespace cnnbench
