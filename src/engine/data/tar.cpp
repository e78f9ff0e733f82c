#include "engine/data/tar.hpp"

#include <charconv>
#include <numeric>

#include "base/text.hpp"
#include "base/units.hpp"
#include "engine/data/sample.hpp"

namespace cnnbench::input {
namespace {

constexpr std::uint64_t kBlock = 512;

/// A field of a ustar header.
struct Field {
  std::size_t at;
  std::size_t size;

  std::string_view in(std::string_view header) const {
    const std::string_view text = header.substr(at, size);
    return text.substr(0, text.find('\0'));
  }
};
constexpr Field kName{0, 100}, kMode{100, 8}, kSize{124, 12}, kChecksum{148, 8}, kType{156, 1};
constexpr Field kMagic{257, 8}, kPrefix{345, 155};

std::optional<std::uint64_t> octal(std::string_view text) {
  text = trim(text);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, 8);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

std::uint64_t checksum_of(std::string header) {
  header.replace(kChecksum.at, kChecksum.size, kChecksum.size, ' ');
  return std::accumulate(header.begin(), header.end(), std::uint64_t{0},
                         [](std::uint64_t sum, unsigned char byte) { return sum + byte; });
}

/// GNU tar writes a size of 8 GiB or more in base 256.
std::optional<std::uint64_t> size_in(std::string_view header) {
  if (header[kSize.at] != '\x80') return octal(kSize.in(header));
  std::uint64_t size = 0;
  for (const unsigned char byte : header.substr(kSize.at + 4, 8)) size = size << 8U | byte;
  return size;
}

std::string name_in(std::string_view header) {
  const std::string_view prefix = kMagic.in(header) == "ustar" ? kPrefix.in(header) : "";
  return fmt::format("{}{}{}", prefix, prefix.empty() ? "" : "/", kName.in(header));
}

[[noreturn]] void lose_the_rest(ByteReader& file) {
  file.skip(file.left());
  throw Corrupt("a header is damaged or the file is cut short, so the rest of the shard is lost");
}

}  // namespace

std::optional<TarMember> next_member(ByteReader& file) {
  constexpr int kMostEmptyBlocks = 1 << 15;  // more are the hole of an unfinished download
  int empty_blocks = 0;
  std::string long_name;
  for (std::string header; file.left() > 0;) {
    file.read(header, kBlock);
    if (header.find_first_not_of('\0') == std::string::npos) {
      if (++empty_blocks > kMostEmptyBlocks) lose_the_rest(file);
      continue;
    }
    const auto size = size_in(header);
    if (!size || *size > file.left() / kBlock * kBlock ||
        octal(kChecksum.in(header)) != checksum_of(header))
      lose_the_rest(file);
    const Extent content{file.position(), *size};
    file.skip(round_up(*size, kBlock));
    const std::string_view type = kType.in(header);
    if (type == "L" || type == "x") {
      std::string text;
      file.read_at(text, content);
      const std::size_t path = text.find(" path=");
      long_name = type == "L"                 ? text.substr(0, text.find('\0'))
                  : path != std::string::npos ? split(text.substr(path + 6), '\n')[0]
                                              : "";
      continue;
    }
    const std::string name = long_name.empty() ? name_in(header) : long_name;
    const bool is_link = type == "1" || type == "2";
    if ((type.empty() || type == "0" || is_link) && name[name.rfind('/') + 1] != '.')
      return TarMember{name, content, is_link};
    long_name.clear();
  }
  return std::nullopt;
}

void read_member(const ByteReader& file, const TarMember& member, std::string& into) {
  if (member.is_link)
    throw LeftOut("the tar holds only a link; pack it with `tar -h --hard-dereference`");
  file.read_at(into, member.content);
}

std::string tar_member(const std::string& name, const std::string& content) {
  std::string header(kBlock, '\0');
  const auto put = [&](const Field& field, std::string_view text) {
    text.copy(&header[field.at], field.size);
  };
  put(kName, name);
  put(kMode, "0000644");
  put(kSize, fmt::format("{:011o}", content.size()));
  put(kType, "0");
  put(kMagic, fmt::format("ustar{}00", '\0'));
  put(kChecksum, fmt::format("{:06o}{} ", checksum_of(header), '\0'));
  std::string member = header + content;
  member.resize(round_up<std::uint64_t>(member.size(), kBlock));
  return member;
}

std::string tar_ending() {
  std::string blocks(2 * kBlock, '\0');
  return blocks;
}

}  // namespace cnnbench::input
