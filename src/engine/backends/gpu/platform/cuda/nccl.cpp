#include <regex>

#include "engine/backends/gpu/platform/communicator.hpp"
#include "engine/backends/gpu/platform/cuda/check.hpp"

namespace cnnbench::gpu {
namespace {

std::string describe(ncclResult_t result) {
  return fmt::format("{} {}", ncclGetErrorString(result), ncclGetLastError(nullptr));
}

ncclDataType_t nccl_type(DataType type) {
  constexpr std::array kTypes{ncclFloat, ncclHalf, ncclBfloat16, ncclDouble, ncclInt, ncclChar};
  return kTypes.at(static_cast<int>(type));
}

std::string nccl_version() {
  int version = 0;
  check(ncclGetVersion(&version), "tell its version");
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

}  // namespace

std::string make_rendezvous_id() {
  ncclUniqueId id{};
  check(ncclGetUniqueId(&id), "make an id");
  return {id.internal, sizeof(id.internal)};
}

void check(ncclResult_t status, std::string_view action) {
  if (status == ncclSuccess) return;
  // NCCL has no status for this, only its words.
  const std::string cause = describe(status);
  if (std::regex_search(cause, std::regex(R"(out of memory|Failed to (CUDA )?(\w+ )?[mc]?alloc)")))
    throw OutOfMemoryError("there is too little memory for NCCL to {}: {}", action, cause);
  throw Error("NCCL could not {}: {}", action, cause);
}

const Library kCollectives{"nccl", "NCCL", nccl_version};

Handle GpuCommunicator::connect(const std::string& rendezvous_id, int rank, int count) {
  ncclUniqueId id{};
  rendezvous_id.copy(id.internal, sizeof(id.internal));
  ncclComm_t communicator = nullptr;
  check(ncclCommInitRank(&communicator, count, id, rank), "join the other GPUs");
  // Unlike ncclCommDestroy, an abort does not wait for ranks that may have died.
  return {communicator, ncclCommAbort};
}

void GpuCommunicator::start_all_reduce(ArrayView values) {
  const auto [data, size, type] = values;
  check(ncclAllReduce(data, data, size, nccl_type(type), ncclSum, communicator_, stream_.get()),
        "sum");
}

void GpuCommunicator::start_reduce(int root, ArrayView values) {
  const auto [data, size, type] = values;
  check(ncclReduce(data, data, size, nccl_type(type), ncclSum, root, communicator_, stream_.get()),
        "sum");
}

void GpuCommunicator::start_broadcast(int root, ArrayView values) {
  const auto [data, size, type] = values;
  check(ncclBroadcast(data, data, size, nccl_type(type), root, communicator_, stream_.get()),
        "broadcast");
}

void GpuCommunicator::start_all_reduce(Address from, Address to, std::int64_t count) {
  check(ncclAllReduce(from, to, count, ncclFloat, ncclSum, communicator_, stream_.get()), "sum");
}

void GpuCommunicator::start_send(int partner, Address from, std::int64_t count) {
  check(ncclSend(from, count, ncclFloat, partner, communicator_, stream_.get()), "send");
}

void GpuCommunicator::start_receive(int partner, Address to, std::int64_t count) {
  check(ncclRecv(to, count, ncclFloat, partner, communicator_, stream_.get()), "receive");
}

void GpuCommunicator::group(const std::function<void()>& starts) {
  check(ncclGroupStart(), "begin a group");
  starts();
  check(ncclGroupEnd(), "end a group");
}

std::string GpuCommunicator::failure() const {
  ncclResult_t state = ncclSuccess;
  check(ncclCommGetAsyncError(communicator_, &state), "report its state");
  return state == ncclSuccess ? "" : describe(state);
}

}  // namespace cnnbench::gpu
