#include "engine/data/webdataset.hpp"

#include <charconv>
#include <numeric>
#include <utility>

#include "base/text.hpp"
#include "base/units.hpp"
#include "engine/data/byte_reader.hpp"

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

struct Member {
  std::string name;
  std::uint64_t size = 0;

  bool is_image() const { return is_image_name(name); }
  bool is_label() const { return name.ends_with(".cls"); }

  /// Without its endings, as in `.input.jpg`. A part with a digit, as in `shot.1.jpg`, is no
  /// ending.
  std::string stem() const {
    const std::size_t first_dot = name.find('.', name.rfind('/') + 1);
    if (first_dot == std::string::npos) return name;
    const std::size_t digit = name.find_last_of("0123456789", name.rfind('.'));
    return name.substr(
        0, digit == std::string::npos || digit < first_dot ? first_dot : name.find('.', digit));
  }

  /// `7.cam0.jpg` goes with `7.cls`, but `shot.1.jpg` does not go with `shot.2.cls`.
  bool goes_with(const std::string& other_stem) const {
    const std::string own = stem() + ".";
    return own.starts_with(other_stem + ".") || (other_stem + ".").starts_with(own);
  }
};

/// By hand, since libarchive is slower, and what it saves of a damaged shard varies by its version.
class TarShard final : public Shard {
 public:
  explicit TarShard(const fs::path& path) : path_(path), file_(path) {}

  bool next(Sample& sample, bool wanted) override {
    sample.name = fmt::format("{}: byte {}", path_.string(), file_.position());
    if (failure_) throw Corrupt("{}", *std::exchange(failure_, std::nullopt));
    if (!member_) member_ = next_member();
    if (!member_) return false;
    const std::string stem = member_->stem();
    sample.name = fmt::format("{}: {}", path_.string(), stem);
    sample.bytes.clear();
    std::string label;
    bool has_image = false;
    bool has_label = false;
    while (member_ && member_->goes_with(stem)) {
      if ((has_image && member_->is_image()) || (has_label && member_->is_label())) break;
      const Member member = *std::exchange(member_, std::nullopt);
      has_image = has_image || member.is_image();
      has_label = has_label || member.is_label();
      std::string* into = member.is_image() ? &sample.bytes : member.is_label() ? &label : nullptr;
      take(member.size, wanted ? into : nullptr);
      try {
        member_ = next_member();
      } catch (const Corrupt& error) {
        failure_ = error.what();  // what came before it may be whole
      }
    }
    if (!wanted) return true;
    const auto number = parse_integer(trim(label));
    if (sample.bytes.empty()) throw Corrupt("it has no image");
    if (!has_label) throw Corrupt("it has no .cls of its own");
    if (!number) throw Corrupt("its .cls is {}, not a whole number", quote(label));
    sample.label = *number;
    return true;
  }

 private:
  void take(std::uint64_t size, std::string* into) {
    into != nullptr ? file_.read(*into, size) : file_.skip(size);
    file_.skip(round_up(size, kBlock) - size);
  }

  /// The next plain file, whose content is then next.
  std::optional<Member> next_member() {
    std::string long_name;
    for (std::string header; file_.left() > 0;) {
      file_.read(header, kBlock);
      if (header.find_first_not_of('\0') == std::string::npos) continue;
      const auto size = octal(kSize.in(header));
      if (!size || *size > file_.left() || octal(kChecksum.in(header)) != checksum_of(header)) {
        file_.skip(file_.left());
        throw Corrupt(
            "a header is damaged or the file is cut short, so the rest of the shard is lost");
      }
      const std::string_view type = kType.in(header);
      if (type.empty() || type == "0")
        return Member{long_name.empty() ? name_in(header) : long_name, *size};
      std::string content;
      take(*size, &content);
      const std::size_t path = type == "x" ? content.find(" path=") : std::string::npos;
      long_name = type == "L"                 ? content.substr(0, content.find('\0'))
                  : path != std::string::npos ? split(content.substr(path + 6), '\n')[0]
                                              : "";
    }
    return std::nullopt;
  }

  static std::string name_in(std::string_view header) {
    const std::string_view prefix = kMagic.in(header) == "ustar" ? kPrefix.in(header) : "";
    return fmt::format("{}{}{}", prefix, prefix.empty() ? "" : "/", kName.in(header));
  }

  fs::path path_;
  ByteReader file_;
  std::optional<Member> member_;
  std::optional<std::string> failure_;
};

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

}  // namespace

std::unique_ptr<Shard> open_webdataset(const fs::path& path) {
  return std::make_unique<TarShard>(path);
}

std::string to_tar_members(const Sample& sample) {
  return tar_member(sample.name + ".cls", std::to_string(sample.label)) +
         tar_member(sample.name + ".jpg", sample.bytes);
}

std::string tar_ending() {
  std::string blocks(2 * kBlock, '\0');
  return blocks;
}

bool is_image_name(std::string_view name) {
  const std::string ending = to_lower(name.substr(std::min(name.rfind('.'), name.size())));
  return ending == ".jpg" || ending == ".jpeg" || ending == ".png";
}

}  // namespace cnnbench::input
