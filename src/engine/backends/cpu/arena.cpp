#include "engine/backends/cpu/arena.hpp"

#include <sys/mman.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/units.hpp"

namespace cnnbench::cpu {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20U;

}  // namespace

Arena::Arena(std::int64_t bytes)
    : mapped_bytes_(round_up<std::size_t>(bytes, kHugePage) + kHugePage),
      mapping_(mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                    0)) {
  if (mapping_ == MAP_FAILED) {
    throw OutOfMemoryError("cannot reserve {}: {}", format_bytes(static_cast<double>(bytes)),
                           last_system_error());
  }
  const auto address = reinterpret_cast<std::size_t>(mapping_);
  start_ = static_cast<std::byte*>(mapping_) + (round_up(address, kHugePage) - address);
  // Refused where huge pages are off. The result records their mode.
  madvise(mapping_, mapped_bytes_, MADV_HUGEPAGE);
}

Arena::~Arena() { munmap(mapping_, mapped_bytes_); }

}  // namespace cnnbench::cpu
