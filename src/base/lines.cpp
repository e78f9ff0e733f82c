#include "base/lines.hpp"

#include <fcntl.h>
#include <iconv.h>

#include <cerrno>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cnnbench {
namespace {

/// Null unless the text starts as UTF-16 does: with a mark, or with two ASCII characters.
/// By hand, since libraries either need the mark or guess by statistics, and misread short files.
const char* utf16_name(std::string_view start) {
  if (start.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (start.starts_with("\xFE\xFF")) return "UTF-16BE";
  if (start.size() < 4 || (start[0] == 0) == (start[1] == 0)) return nullptr;
  if (start[1] == 0) return start[2] != 0 && start[3] == 0 ? "UTF-16LE" : nullptr;
  return start[2] == 0 && start[3] != 0 ? "UTF-16BE" : nullptr;
}

/// Converts a stream to UTF-8, piece by piece.
class Decoder {
 public:
  explicit Decoder(const char* encoding)
      : handle_(iconv_open("UTF-8", encoding)),
        unit_(std::string_view(encoding).starts_with("UTF-16") ? 2 : 1) {
    if (reinterpret_cast<std::intptr_t>(handle_) == -1)
      throw Error("this system cannot read {}", encoding);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { iconv_close(handle_); }

  std::string convert(std::string_view bytes) {
    pending_ += bytes;
    std::string text(3 * pending_.size() + 1, '\0');
    char* from = pending_.data();
    char* to = text.data();
    std::size_t left = pending_.size();
    std::size_t room = text.size();
    while (iconv(handle_, &from, &left, &to, &room) == static_cast<std::size_t>(-1) &&
           errno == EILSEQ) {
      *to++ = '?';
      --room;
      from += unit_;
      left -= unit_;
    }
    pending_.erase(0, pending_.size() - left);
    text.resize(text.size() - room);
    return text;
  }

 private:
  iconv_t handle_;
  std::size_t unit_;
  std::string pending_;
};

}  // namespace

void for_each_line(const fs::path& path,
                   const std::function<void(std::string_view, std::int64_t)>& visit) {
  constexpr std::size_t kChunk = std::size_t{1} << 20U;
  File file(path, O_RDONLY);
  std::string bytes = file.read(kChunk);
  std::optional<Decoder> decoder;
  if (const char* encoding = utf16_name(bytes)) decoder.emplace(encoding);
  std::string line;
  std::int64_t number = 1;
  char previous = 0;
  const auto emit = [&] {
    visit(without_byte_order_mark(line), number);
    line.clear();
  };
  for (; !bytes.empty(); bytes = file.read(kChunk)) {
    for (const char c : decoder ? decoder->convert(bytes) : bytes) {
      const char before = std::exchange(previous, c);
      if (c != '\n' && c != '\r') {
        if (line.size() < kLongestLine) line += c;
        continue;
      }
      if (c == '\r' || before != '\r') emit();
      if (c == '\n') ++number;
    }
  }
  if (!line.empty()) emit();
}

std::string decode_text(std::string_view bytes) {
  const char* encoding = utf16_name(bytes);
  if (encoding == nullptr && valid_utf8_length(bytes) < bytes.size()) encoding = "WINDOWS-1252";
  const std::string text =
      encoding != nullptr ? Decoder(encoding).convert(bytes) : std::string(bytes);
  return std::string(without_byte_order_mark(text));
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::string without_colours(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; (at = text.find("\x1b[")) != std::string::npos;) {
    plain += text.substr(0, at);
    const std::size_t letter = text.find_first_not_of("0123456789;", at + 2);
    text.remove_prefix(letter == std::string::npos ? text.size() : letter + 1);
  }
  return plain.append(text);
}

std::string with_newlines(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) != "\r\n") result += text[i] == '\r' ? '\n' : text[i];
  }
  return result;
}

}  // namespace cnnbench
