#include "engine/backends/gpu/platform/runtime.hpp"

#include "base/error.hpp"
#include "base/units.hpp"

namespace cnnbench::gpu {
namespace {

cudaEvent_t make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "make an event");
  return event;
}

}  // namespace

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or a library would take it for its own
  if (status == cudaErrorMemoryAllocation)
    throw OutOfMemoryError("the GPU has too little memory to {}", action);
  if (status == cudaErrorNoKernelImageForDevice)
    throw UnavailableError("this build has no code for this GPU; set CMAKE_CUDA_ARCHITECTURES");
  throw Error("CUDA could not {}: {}", action, cudaGetErrorString(status));
}

Memory::Memory(std::int64_t bytes) : bytes_(bytes) {
  void* pointer = nullptr;
  if (bytes > 0)
    check(cudaMalloc(&pointer, bytes), "allocate " + format_bytes(static_cast<double>(bytes)));
  memory_.reset(pointer);
}

PinnedMemory pin(std::int64_t bytes) {
  void* pointer = nullptr;
  check(cudaHostAlloc(&pointer, bytes, cudaHostAllocPortable), "pin host memory");
  return PinnedMemory(pointer);
}

std::int64_t free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "read the free memory");
  return static_cast<std::int64_t>(free);
}

Stream::Stream(bool urgent) {
  int least = 0;
  int greatest = 0;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "read the stream priorities");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent ? greatest : least),
        "make a stream");
  stream_.reset(stream);
}

void Stream::synchronise() const { check(cudaStreamSynchronize(get()), "finish its work"); }

void Stream::clear(Address memory, std::int64_t bytes) const {
  if (bytes > 0) check(cudaMemsetAsync(memory, 0, bytes, get()), "clear memory");
}

void Stream::start_copy(void* to, const void* from, std::int64_t bytes) const {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, get()), "copy memory");
}

void Stream::copy(void* to, const void* from, std::int64_t bytes) const {
  start_copy(to, from, bytes);
  synchronise();
}

StreamEvent::StreamEvent() : event_(make_event(cudaEventDisableTiming)) {}

void StreamEvent::record(const Stream& from) const {
  check(cudaEventRecord(event_.get(), from.get()), "record an event");
}

void StreamEvent::wait_in(const Stream& in) const {
  check(cudaStreamWaitEvent(in.get(), event_.get(), 0), "wait for an event");
}

void StreamEvent::order(const Stream& first, const Stream& then) const {
  send(first);
  await(then);
}

Timestamp::Timestamp() : event_(make_event(cudaEventDefault)) {}

void Timestamp::take(const Stream& stream) const {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(stream.get(), &status), "query a stream");
  const bool capturing = status == cudaStreamCaptureStatusActive;
  check(cudaEventRecordWithFlags(event_.get(), stream.get(),
                                 capturing ? cudaEventRecordExternal : cudaEventRecordDefault),
        "record an event");
}

bool Timestamp::reached() const {
  const cudaError_t status = cudaEventQuery(event_.get());
  if (status != cudaErrorNotReady) check(status, "finish its work");
  return status == cudaSuccess;
}

double Timestamp::seconds_since(const Timestamp& start) const {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.event_.get(), event_.get()), "read its clock");
  return milliseconds / 1e3;
}

double time_on(const Stream& stream, const std::function<void()>& work) {
  const Timestamp start;
  const Timestamp end;
  start.take(stream);
  work();
  end.take(stream);
  stream.synchronise();
  return end.seconds_since(start);
}

CapturedGraph::CapturedGraph(const Stream& stream, const std::function<void()>& work) {
  // Only this thread is restricted: other GPUs' threads may allocate meanwhile.
  check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeThreadLocal), "begin a graph");
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  cudaGraph_t captured = nullptr;
  const cudaError_t status = cudaStreamEndCapture(stream.get(), &captured);
  const Owned<cudaGraph_t, cudaGraphDestroy> graph(captured);
  if (failure) {
    cudaGetLastError();
    std::rethrow_exception(failure);
  }
  check(status, "end a graph");
  cudaGraphExec_t ready = nullptr;
  check(cudaGraphInstantiateWithFlags(&ready, captured, cudaGraphInstantiateFlagUseNodePriority),
        "instantiate a graph");
  graph_.reset(ready);
  check(cudaGraphUpload(ready, stream.get()), "upload a graph");
}

void CapturedGraph::launch(const Stream& stream) const {
  check(cudaGraphLaunch(graph_.get(), stream.get()), "launch a graph");
}

}  // namespace cnnbench::gpu
