#pragma once

#include <string>
#include <string_view>

namespace cnnbench {

/// What a heading, a title or a file's name says that figures count.
struct UnitClue {
  bool images_per_second = false;
  std::string other{};  ///< the word that names anything else, such as `ms` or `tokens`

  bool is_silent() const { return !images_per_second && other.empty(); }
};

UnitClue unit_in(std::string_view text);

/// Whether the name is that of a model of text, speech or recommendations.
bool takes_no_images(std::string_view model);

}  // namespace cnnbench
