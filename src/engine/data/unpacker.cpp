#include "engine/data/unpacker.hpp"

#include <zlib.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace cnnbench::input {

Unpacker::Unpacker(const fs::path& path)
    : path_(path), file_(gzopen(path.c_str(), "rbe"), gzclose) {
  constexpr unsigned kBufferBytes = 1U << 17U;  // zlib's own 8 KiB are slow on a shared disk
  if (!file_) throw Error("cannot read {}: {}", path_, last_system_error());
  gzbuffer(file_.get(), kBufferBytes);
}

bool Unpacker::append(std::string& into, std::uint64_t count) {
  constexpr std::uint64_t kPiece = 1U << 20U;
  for (std::uint64_t left = count; left > 0;) {
    const std::size_t start = into.size();
    const auto piece = static_cast<unsigned>(std::min(left, kPiece));
    into.resize(start + piece);
    const int got = gzread(file_.get(), &into[start], piece);
    if (std::cmp_less(got, piece)) {
      check();
      into.resize(start + got);
      return false;
    }
    left -= piece;
  }
  return true;
}

void Unpacker::check() const {
  int code = Z_OK;
  const char* path_and_fault = gzerror(file_.get(), &code);
  if (code == Z_MEM_ERROR) throw std::bad_alloc();
  if (code != Z_OK) throw Error("cannot read {}", path_and_fault);
}

}  // namespace cnnbench::input
