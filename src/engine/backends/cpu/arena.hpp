#pragma once

#include <cstddef>
#include <cstdint>

namespace cnnbench::cpu {

/// Zeroed memory on huge pages. A page costs nothing, and belongs to no NUMA node, until a thread
/// touches it.
class Arena {
 public:
  explicit Arena(std::int64_t bytes);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  template <class T = std::byte>
  T* at(std::int64_t byte_offset = 0) const {
    return reinterpret_cast<T*>(start_ + byte_offset);
  }

 private:
  std::size_t mapped_bytes_;
  void* mapping_;
  std::byte* start_;
};

}  // namespace cnnbench::cpu
