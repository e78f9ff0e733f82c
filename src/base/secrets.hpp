#pragma once

#include <set>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace cnnbench {

inline constexpr auto kHidden = "(hidden)";

/// Such as `HF_TOKEN` or `api-key`, but not `TOKENIZERS_PARALLELISM`. The runners have this rule
/// too.
bool looks_secret(std::string_view name);

/// Hides the values of names that look secret, and passwords in URLs. It also hides the values that
/// it has learnt wherever they stand, as in the last words of a program that printed one.
class Secrets {
 public:
  /// Knows those of this process's environment.
  Secrets();

  void learn(std::string_view name, const std::string& value);
  void learn_from(const Json& json);
  void learn_from_text(const std::string& text);

  std::string hide(std::string text) const;
  void hide_in(Json& json) const;

 private:
  std::set<std::string> values_;
};

}  // namespace cnnbench
