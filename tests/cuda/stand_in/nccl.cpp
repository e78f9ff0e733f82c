// Ranks meet in a folder, so threads and processes are served alike.
#include <nccl.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <thread>

#include "cuda/stand_in/stand_in.hpp"

using namespace stand_in;
namespace fs = std::filesystem;

struct ncclComm {
  fs::path folder;
  int rank;
  int count;
  int finished = 0;
  std::map<std::pair<int, int>, int> messages{};  ///< so far, from one rank to another

  fs::path file(int turn, int of) const {
    return folder / (std::to_string(turn) + "." + std::to_string(of));
  }
};

namespace {

constexpr int kEveryRank = -1;
constexpr int kJoining = -2;  // a turn before all others

struct Collective {
  std::size_t size;
  ncclDataType_t type;
  int source;
  int target;

  bool operator==(const Collective&) const = default;
};

constexpr std::streamsize kHeaderBytes = offsetof(Collective, target) + sizeof(int);

template <class Work>
void with_type(ncclDataType_t type, Work work) {
  if (type == ncclChar) return work(char{});
  if (type == ncclInt) return work(int{});
  if (type == ncclDouble) return work(double{});
  if (type == ncclHalf) return work(__half{});
  type == ncclBfloat16 ? work(__nv_bfloat16{}) : work(float{});
}

/// Without the pages of zeros at their end, which are all that a test of bandwidth sends.
std::streamsize bytes_in_use(const void* values, std::streamsize bytes) {
  static constexpr std::array<char, 4096> kZeros{};
  while (bytes >= std::ssize(kZeros) &&
         std::memcmp(static_cast<const char*>(values) + bytes - kZeros.size(), kZeros.data(),
                     kZeros.size()) == 0)
    bytes -= kZeros.size();
  return bytes;
}

template <class T>
bool take_part(ncclComm& own, const Collective& what, const T* given, T* taken) {
  if (own.rank == 1 && own.finished >= std::stoi(setting("STAND_IN_STUCK_AFTER", "999999")))
    return false;
  const auto bytes = static_cast<std::streamsize>(what.size * sizeof(T));
  require_memory(given, bytes, "a collective's buffer");
  if (const fs::path file = own.file(own.finished, own.rank); !fs::exists(file)) {
    std::ofstream(file.string() + "~")
        .write(reinterpret_cast<const char*>(&what), kHeaderBytes)
        .write(reinterpret_cast<const char*>(given), bytes_in_use(given, bytes));
    fs::rename(file.string() + "~", file);
  }
  for (int rank = 0; rank < own.count; ++rank) {
    if (!fs::exists(own.file(own.finished, rank))) return false;
  }
  std::vector<double> sums;
  for (int rank = 0; rank < own.count; ++rank) {
    Collective theirs{};
    const fs::path file = own.file(own.finished, rank);
    std::vector<T> values((fs::file_size(file) - kHeaderBytes) / sizeof(T));
    std::ifstream(file)
        .read(reinterpret_cast<char*>(&theirs), kHeaderBytes)
        .read(reinterpret_cast<char*>(values.data()), std::ssize(values) * sizeof(T));
    if (theirs != what) throw Fault("the ranks are in different collectives");
    if (what.source != kEveryRank && what.source != rank) continue;
    sums.resize(std::max(sums.size(), values.size()));
    for (std::size_t i = 0; i < values.size(); ++i) sums[i] += static_cast<double>(values[i]);
  }
  if (what.target == kEveryRank || what.target == own.rank) {
    std::memset(static_cast<void*>(taken), 0, bytes);
    for (std::size_t i = 0; i < sums.size(); ++i) taken[i] = static_cast<T>(sums[i]);
    if (given != taken && std::to_string(bytes) == setting("STAND_IN_WRONG_SUM"))
      taken[what.size - 1] = T{};
  }
  fs::remove(own.file(own.finished - 1, own.rank));
  ++own.finished;
  return true;
}

/// A message is a file, which its receiver removes.
fs::path message_file(ncclComm& own, int from, int to) {
  const int number = own.messages[{from, to}]++;
  return own.folder /
         (std::to_string(from) + ">" + std::to_string(to) + "." + std::to_string(number));
}

ncclResult_t start(Collective what, const void* given, void* taken, ncclComm_t own,
                   cudaStream_t stream) {
  with_type(what.type, [&]<class T>(T) {
    enqueue_until_done(stream, [=] {
      return take_part(*own, what, static_cast<const T*>(given), static_cast<T*>(taken));
    });
  });
  return ncclSuccess;
}

}  // namespace

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  *id = {};
  (fs::temp_directory_path() / "nccl-XXXXXX").string().copy(id->internal, sizeof(id->internal) - 1);
  return mkdtemp(id->internal) != nullptr ? ncclSuccess : ncclSystemError;
}

ncclResult_t ncclCommInitRank(ncclComm_t* own, int count, ncclUniqueId id, int rank) {
  if (!setting("STAND_IN_NCCL_ERROR").empty()) return ncclUnhandledCudaError;
  *own = new ncclComm{id.internal, rank, count};
  // As the real one does, it waits for ever for a rank that does not come.
  std::ofstream((*own)->file(kJoining, rank)).close();
  for (int other = 0; other < count; ++other) {
    while (!fs::exists((*own)->file(kJoining, other)))
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return ncclSuccess;
}

const char* ncclGetLastError(ncclComm_t /*own*/) {
  static const std::string kText = setting("STAND_IN_NCCL_ERROR");
  return kText.c_str();
}

ncclResult_t ncclCommAbort(ncclComm_t own) {
  delete own;
  return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t /*own*/, ncclResult_t* state) {
  return *state = ncclSuccess;
}
ncclResult_t ncclGroupStart() { return ncclSuccess; }
ncclResult_t ncclGroupEnd() { return ncclSuccess; }

ncclResult_t ncclAllReduce(const void* given, void* taken, std::size_t size, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t own, cudaStream_t stream) {
  if (operation != ncclSum) return ncclInvalidArgument;
  return start({size, type, kEveryRank, kEveryRank}, given, taken, own, stream);
}

ncclResult_t ncclReduce(const void* given, void* taken, std::size_t size, ncclDataType_t type,
                        ncclRedOp_t operation, int root, ncclComm_t own, cudaStream_t stream) {
  if (operation != ncclSum) return ncclInvalidArgument;
  return start({size, type, kEveryRank, root}, given, taken, own, stream);
}

ncclResult_t ncclBroadcast(const void* given, void* taken, std::size_t size, ncclDataType_t type,
                           int root, ncclComm_t own, cudaStream_t stream) {
  return start({size, type, root, kEveryRank}, given, taken, own, stream);
}

// Between the two ranks of STAND_IN_SLOW_LINK, such as `1 2`, a message takes 0.1 s for each MiB.
ncclResult_t ncclSend(const void* given, std::size_t size, ncclDataType_t type, int to,
                      ncclComm_t own, cudaStream_t stream) {
  if (type != ncclFloat) return ncclInvalidArgument;
  const std::string pair =
      std::to_string(std::min(own->rank, to)) + " " + std::to_string(std::max(own->rank, to));
  enqueue_until_done(stream, [=, file = message_file(*own, own->rank, to)] {
    require_memory(given, 4 * size, "a message's buffer");
    if (pair == setting("STAND_IN_SLOW_LINK"))
      std::this_thread::sleep_for(std::chrono::milliseconds(100 * (size >> 18U)));
    std::ofstream(file.string() + "~")
        .write(static_cast<const char*>(given), static_cast<std::streamsize>(4 * size));
    fs::rename(file.string() + "~", file);
    return true;
  });
  return ncclSuccess;
}

ncclResult_t ncclRecv(void* taken, std::size_t size, ncclDataType_t type, int from, ncclComm_t own,
                      cudaStream_t stream) {
  if (type != ncclFloat) return ncclInvalidArgument;
  enqueue_until_done(stream, [=, file = message_file(*own, from, own->rank)] {
    require_memory(taken, 4 * size, "a message's buffer");
    if (!fs::exists(file)) return false;
    if (fs::file_size(file) != 4 * size)
      throw Fault("a message has another size than its receiver expects");
    std::ifstream(file).read(static_cast<char*>(taken), static_cast<std::streamsize>(4 * size));
    return fs::remove(file);
  });
  return ncclSuccess;
}
