#include "engine/backends/gpu/platform/runtime.hpp"

#include "base/error.hpp"
#include "base/units.hpp"
#include "engine/backends/gpu/platform/cuda/check.hpp"

namespace cnnbench::gpu {
namespace {

Handle make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "make an event");
  return {event, cudaEventDestroy};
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
  memory_ = {pointer, cudaFree};
}

PinnedMemory pin(std::int64_t bytes) {
  void* pointer = nullptr;
  check(cudaHostAlloc(&pointer, bytes, cudaHostAllocPortable), "pin host memory");
  return {pointer, cudaFreeHost};
}

std::int64_t free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "read the free memory");
  return static_cast<std::int64_t>(free);
}

int resident_blocks(const void* function, int threads) {
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads, 0),
        "launch a kernel");
  return blocks;
}

Stream::Stream(bool urgent) {
  int least = 0;
  int greatest = 0;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "read the stream priorities");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent ? greatest : least),
        "make a stream");
  stream_ = {stream, cudaStreamDestroy};
}

void Stream::synchronise() const { check(cudaStreamSynchronize(get()), "finish its work"); }

void Stream::clear(Address memory, std::int64_t bytes) const {
  if (bytes > 0) check(cudaMemsetAsync(memory, 0, bytes, get()), "clear memory");
}

void Stream::start_copy(void* to, const void* from, std::int64_t bytes) const {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, get()), "copy memory");
}

void Stream::launch(const void* function, LaunchShape grid, LaunchShape block,
                    void** arguments) const {
  check(
      cudaLaunchKernel(function, dim3(grid.x, grid.y), dim3(block.x, block.y), arguments, 0, get()),
      "launch a kernel");
}

StreamEvent::StreamEvent() : event_(make_event(cudaEventDisableTiming)) {}

void StreamEvent::record(const Stream& from) const {
  check(cudaEventRecord(event_, from.get()), "record an event");
}

void StreamEvent::wait_in(const Stream& in) const {
  check(cudaStreamWaitEvent(in.get(), event_, 0), "wait for an event");
}

Timestamp::Timestamp() : event_(make_event(cudaEventDefault)) {}

void Timestamp::take(const Stream& stream) const {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(stream.get(), &status), "query a stream");
  const bool capturing = status == cudaStreamCaptureStatusActive;
  check(cudaEventRecordWithFlags(event_, stream.get(),
                                 capturing ? cudaEventRecordExternal : cudaEventRecordDefault),
        "record an event");
}

bool Timestamp::reached() const {
  const cudaError_t status = cudaEventQuery(event_);
  if (status != cudaErrorNotReady) check(status, "finish its work");
  return status == cudaSuccess;
}

double Timestamp::seconds_since(const Timestamp& start) const {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.event_, event_), "read its clock");
  return milliseconds / 1e3;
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
  const Handle graph(captured, cudaGraphDestroy);
  if (failure) {
    cudaGetLastError();
    std::rethrow_exception(failure);
  }
  check(status, "end a graph");
  cudaGraphExec_t ready = nullptr;
  check(cudaGraphInstantiateWithFlags(&ready, captured, cudaGraphInstantiateFlagUseNodePriority),
        "instantiate a graph");
  graph_ = {ready, cudaGraphExecDestroy};
  check(cudaGraphUpload(ready, stream.get()), "upload a graph");
}

void CapturedGraph::launch(const Stream& stream) const {
  check(cudaGraphLaunch(graph_, stream.get()), "launch a graph");
}

}  // namespace cnnbench::gpu
