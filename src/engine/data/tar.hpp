#pragma once

#include "engine/data/byte_reader.hpp"

// Tar files. By hand, since libarchive is slower, and what it saves of a damaged one varies by its
// version.
namespace cnnbench::input {

struct TarMember {
  std::string name;
  Extent content;
  bool is_link = false;
};

/// The next file or link, after which `file` then stands. Hidden ones, such as the `._NAME` that
/// macOS adds, are passed over. Throws `Corrupt`, after which nothing is left.
std::optional<TarMember> next_member(ByteReader& file);

/// Throws `LeftOut` for a link.
void read_member(const ByteReader& file, const TarMember& member, std::string& into);

std::string tar_member(const std::string& name, const std::string& content);
std::string tar_ending();

}  // namespace cnnbench::input
