#include "results/folder/printable.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace cnnbench {

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0, valid_end = 0; at < text.size(); ++at) {
    if (at >= valid_end) valid_end = at + valid_utf8_length(text.substr(at));
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool is_control = byte < 0x20 && byte != '\t' && byte != '\n';
    shown += at == valid_end || is_control ? fmt::format("\\x{:02x}", byte) : std::string{text[at]};
  }
  // These two are UTF-8, but not characters of XML.
  return replace_all(replace_all(shown, "\uFFFE", "\\ufffe"), "\uFFFF", "\\uffff");
}

}  // namespace cnnbench
