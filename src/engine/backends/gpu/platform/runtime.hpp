#pragma once

#include <cstdint>
#include <functional>
#include <memory>

// The GPU's runtime behind owning types. Each belongs to the calling thread's current device.
namespace cnnbench::gpu {

/// Owns an object of the vendor's, whose type only the vendor's files know.
class Handle {
 public:
  Handle() = default;
  template <class T>
  Handle(T* object, auto destroy)
      : object_(object, [destroy](void* own) { destroy(static_cast<T*>(own)); }) {}

  template <class T>
  operator T*() const {
    return static_cast<T*>(object_.get());
  }

 private:
  std::unique_ptr<void, std::function<void(void*)>> object_;
};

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

  Address address() const { return {memory_}; }
  std::int64_t bytes() const { return bytes_; }

 private:
  Handle memory_;
  std::int64_t bytes_ = 0;
};

using PinnedMemory = std::shared_ptr<void>;
PinnedMemory pin(std::int64_t bytes);

std::int64_t free_memory();

/// Of a grid in blocks, or of a block in threads.
struct LaunchShape {
  int x;
  int y;
};

/// How many blocks of this `__global__` function one multiprocessor can hold.
int resident_blocks(const void* function, int threads);

class Stream {
 public:
  /// The blocks of an urgent stream start before those of others.
  explicit Stream(bool urgent);

  const Handle& get() const { return stream_; }
  void synchronise() const;
  void clear(Address memory, std::int64_t bytes) const;
  void clear(const Memory& memory) const { clear(memory.address(), memory.bytes()); }
  /// In any direction.
  void start_copy(void* to, const void* from, std::int64_t bytes) const;
  void copy(void* to, const void* from, std::int64_t bytes) const {
    start_copy(to, from, bytes);
    synchronise();
  }
  void launch(const void* function, LaunchShape grid, LaunchShape block, void** arguments) const;

 private:
  Handle stream_;
};

/// Orders one stream after a point in another.
class StreamEvent {
 public:
  StreamEvent();

  void record(const Stream& from) const;
  void wait_in(const Stream& in) const;
  void order(const Stream& first, const Stream& then) const {
    record(first);
    wait_in(then);
  }

 private:
  Handle event_;
};

/// A moment on the device's clock. It may be taken inside a capture.
class Timestamp {
 public:
  Timestamp();

  void take(const Stream& stream) const;
  bool reached() const;
  double seconds_since(const Timestamp& start) const;

 private:
  Handle event_;
};

/// Runs `work`, waits for the stream, and returns the time that the device took.
inline double time_on(const Stream& stream, const std::function<void()>& work) {
  const Timestamp start;
  const Timestamp end;
  start.take(stream);
  work();
  end.take(stream);
  stream.synchronise();
  return end.seconds_since(start);
}

/// The work that a function puts on a stream, and on those that it joins, to launch as one.
class CapturedGraph {
 public:
  CapturedGraph(const Stream& stream, const std::function<void()>& work);

  void launch(const Stream& stream) const;

 private:
  Handle graph_;
};

}  // namespace cnnbench::gpu
