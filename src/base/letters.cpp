#include "base/letters.hpp"

#include <utf8/unchecked.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"

namespace cnnbench {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

/// `text` with `change(character, bytes)` for each character. A stray byte is `kReplacement`.
std::string with_each_character(std::string_view text, auto change) {
  std::string changed;
  while (!text.empty()) {
    const char* end = text.data();
    const bool is_valid = valid_utf8_length(text.substr(0, 4)) > 0;
    const char32_t character = is_valid ? utf8::unchecked::next(end) : kReplacement;
    const std::size_t size = is_valid ? end - text.data() : 1;
    changed += change(character, text.substr(0, size));
    text.remove_prefix(size);
  }
  return changed;
}

/// By Unicode's blocks, since the C library needs a locale for this that a node may lack.
bool is_letter_or_digit(char32_t character) {
  if (character < 0x80) return std::isalnum(static_cast<int>(character)) != 0;
  constexpr std::array<std::pair<char32_t, char32_t>, 8> kSigns{{{0x80, 0xBF},
                                                                 {0xD7, 0xD7},
                                                                 {0x2000, 0x2BFF},
                                                                 {0x3000, 0x3004},
                                                                 {0x3008, 0x301F},
                                                                 {0xFE00, 0xFF0F},
                                                                 {0xFFF0, 0xFFFF},
                                                                 {0x1F000, 0x1FAFF}}};
  return std::ranges::none_of(kSigns, [&](const auto& block) {
    return character >= block.first && character <= block.second;
  });
}

}  // namespace

std::string only_letters(std::string_view text, std::string_view kept, std::string_view otherwise) {
  return with_each_character(text, [&](char32_t character, std::string_view bytes) {
    return is_letter_or_digit(character) || kept.find(bytes) != std::string::npos ? bytes
                                                                                  : otherwise;
  });
}

std::string in_half_width(std::string_view text) {
  return with_each_character(text, [](char32_t character, std::string_view bytes) {
    const bool is_wide = character >= 0xFF01 && character <= 0xFF5E;
    return is_wide ? std::string(1, static_cast<char>(character - 0xFF01 + '!'))
                   : std::string(bytes);
  });
}

std::string plain_model_name(std::string_view name) {
  std::string plain = to_lower(only_letters(in_half_width(name)));
  if (plain == "inceptionv3" || plain == "inceptionv4") plain.erase(plain.size() - 2, 1);
  return plain;
}

}  // namespace cnnbench
