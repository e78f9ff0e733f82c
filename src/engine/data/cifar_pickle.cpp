#include "engine/data/cifar_pickle.hpp"

#include <algorithm>
#include <optional>
#include <ranges>
#include <variant>

#include "base/error.hpp"

namespace cnnbench::input {
namespace {

using Literal = std::variant<std::int64_t, bool, std::string>;

/// Python 3 writes bytes as text in protocol 2, with one character for each.
std::string to_latin1(std::string_view utf8) {
  std::string bytes;
  for (const unsigned char byte : utf8) {
    if (byte < 0x80 || byte >= 0xC0 || bytes.empty()) {
      bytes += static_cast<char>(byte);
    } else {
      bytes.back() =
          static_cast<char>(static_cast<unsigned char>(bytes.back()) << 6U | (byte & 0x3FU));
    }
  }
  return bytes;
}

/// The opcodes are those of Python's `pickletools`, from protocol 2 on.
class PickleScanner {
 public:
  explicit PickleScanner(std::string_view pickle) : rest_(pickle) {}

  std::vector<Literal> literals() {
    constexpr std::string_view kWithoutArgument = "()]}012NRabestu\x81\x85\x86\x87\x93\x94\x98";
    if (!rest_.starts_with('\x80')) throw Error("it is no pickle of protocol 2 or later");
    std::vector<Literal> found;
    for (char opcode = 0; (opcode = take(1)[0]) != '.';) {
      if (kWithoutArgument.find(opcode) != std::string::npos) continue;
      if (auto literal = argument_of(opcode); literal && literal != Literal("latin1"))
        found.push_back(*std::move(literal));
    }
    return found;
  }

 private:
  std::optional<Literal> argument_of(char opcode) {
    switch (opcode) {
      case 'K':
        return number(1);
      case 'M':
        return number(2);
      case 'J':
        return std::int64_t{static_cast<std::int32_t>(number(4))};
      case '\x88':
      case '\x89':
        return opcode == '\x88';
      case 'U':
      case 'C':
      case '\x8C':
        return std::string(take(number(1)));
      case 'T':
      case 'B':
        return std::string(take(number(4)));
      case '\x8E':
      case '\x96':
        return std::string(take(number(8)));
      case 'X':
        return to_latin1(take(number(4)));
      case '\x80':  // the protocol, and places in the memo
      case 'h':
      case 'q':
        take(1);
        break;
      case 'j':
      case 'r':
        take(4);
        break;
      case '\x95':  // a frame
      case 'G':
        take(8);
        break;
      case 'c':  // a module and a name, each on a line
        for (int line = 0; line < 2; ++line) take(std::min(rest_.find('\n'), rest_.size()) + 1);
        break;
      default:
        throw Error("it has the unexpected opcode {:02x}", static_cast<unsigned char>(opcode));
    }
    return std::nullopt;
  }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw Error("it is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::int64_t number(int size) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; const unsigned char byte : take(size)) {
      value |= std::uint64_t{byte} << shift;
      shift += 8;
    }
    return static_cast<std::int64_t>(value);
  }

  std::string_view rest_;
};

}  // namespace

void unpickle_cifar(std::string_view pickle, int classes, std::string& pixels,
                    std::vector<std::uint8_t>& labels) {
  constexpr std::int64_t kImageBytes = 3072;
  const std::vector<Literal> all = PickleScanner(pickle).literals();
  const std::string key = classes == 100 ? "fine_labels" : "labels";
  std::int64_t count = 0;
  const std::ranges::subrange from_key(std::ranges::find(all, Literal(key)), all.end());
  for (const Literal& literal : from_key | std::views::drop(1)) {
    const auto* label = std::get_if<std::int64_t>(&literal);
    if (label == nullptr) break;
    if (++count; *label < 0 || *label >= classes)
      throw Error("image {} has the label {}", count, *label);
    labels.push_back(*label);
  }
  if (count == 0) throw Error("it has no list `{}` of whole numbers", key);

  const auto data = std::ranges::find(all, Literal("data"));
  const std::vector<Literal> shape{count, kImageBytes};
  const auto shape_at = std::search(data, all.end(), shape.begin(), shape.end());
  const auto array = std::find_if(data, all.end(), [&](const Literal& literal) {
    const auto* bytes = std::get_if<std::string>(&literal);
    return bytes != nullptr && std::ssize(*bytes) == count * kImageBytes;
  });
  if (shape_at == all.end() || array == all.end())
    throw Error("it has {} labels, but no array `data` of {} by {} bytes", count, count,
                kImageBytes);
  // NumPy marks Fortran's order before the bytes, or from protocol 5 on after the shape.
  const bool by_column =
      array[-1] == Literal(true) || (shape_at + 2 != all.end() && shape_at[2] == Literal("F"));
  const auto& bytes = std::get<std::string>(*array);
  if (!by_column) pixels += bytes;
  for (std::int64_t at = 0; by_column && at < count * kImageBytes; ++at)
    pixels += bytes[at % kImageBytes * count + at / kImageBytes];
}

}  // namespace cnnbench::input
