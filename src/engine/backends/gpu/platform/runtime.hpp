#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

// CUDA's runtime behind owning types. Each belongs to the calling thread's current device.
namespace cnnbench::gpu {

/// Throws `OutOfMemoryError` or `Error` unless `status` is success.
void check(cudaError_t status, std::string_view action);

template <auto kDestroy>
struct Destroyer {
  void operator()(auto* handle) const { kDestroy(handle); }
};

template <class Handle, auto kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<kDestroy>>;

/// An address on the device, which passes for a pointer to anything.
struct Address {
  void* pointer = nullptr;

  template <class T>
  operator T*() const {
    return static_cast<T*>(pointer);
  }
  Address operator+(std::int64_t bytes) const { return {static_cast<char*>(pointer) + bytes}; }
};

class Memory {
 public:
  Memory() = default;
  explicit Memory(std::int64_t bytes);

  Address address() const { return {memory_.get()}; }
  std::int64_t bytes() const { return bytes_; }

 private:
  Owned<void*, cudaFree> memory_;
  std::int64_t bytes_ = 0;
};

using PinnedMemory = Owned<void*, cudaFreeHost>;
PinnedMemory pin(std::int64_t bytes);

std::int64_t free_memory();

class Stream {
 public:
  /// The blocks of an urgent stream start before those of others.
  explicit Stream(bool urgent);

  cudaStream_t get() const { return stream_.get(); }
  void synchronise() const;
  void clear(Address memory, std::int64_t bytes) const;
  void clear(const Memory& memory) const { clear(memory.address(), memory.bytes()); }
  /// In any direction.
  void start_copy(void* to, const void* from, std::int64_t bytes) const;
  void copy(void* to, const void* from, std::int64_t bytes) const;

 private:
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
};

/// Orders one stream after a point in another.
class StreamEvent {
 public:
  StreamEvent();

  void record(const Stream& from) const;
  void wait_in(const Stream& in) const;
  void order(const Stream& first, const Stream& then) const;

 private:
  Owned<cudaEvent_t, cudaEventDestroy> event_;
};

/// A moment on the device's clock. It may be taken inside a capture.
class Timestamp {
 public:
  Timestamp();

  void take(const Stream& stream) const;
  bool reached() const;
  double seconds_since(const Timestamp& start) const;

 private:
  Owned<cudaEvent_t, cudaEventDestroy> event_;
};

/// Runs `work`, waits for the stream, and returns the time that the device took.
double time_on(const Stream& stream, const std::function<void()>& work);

/// The work that a function puts on a stream, and on those that it joins, as a CUDA graph.
class CapturedGraph {
 public:
  CapturedGraph(const Stream& stream, const std::function<void()>& work);

  void launch(const Stream& stream) const;

 private:
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> graph_;
};

}  // namespace cnnbench::gpu
