#include <mpi.h>

#include <exception>
#include <vector>

#include "base/error.hpp"
#include "engine/collectives/communicator.hpp"

namespace cnnbench {
namespace {

MPI_Datatype type_of(const ArrayView& values) {
  if (values.type == DataType::kHalf || values.type == DataType::kBfloat)
    throw UnavailableError("MPI has no 16-bit floats");
  if (values.type == DataType::kFloat) return MPI_FLOAT;
  if (values.type == DataType::kDouble) return MPI_DOUBLE;
  return values.type == DataType::kInt ? MPI_INT : MPI_SIGNED_CHAR;
}

/// MPI's default handler ends the process on any error, so no call here has a result to check.
class MpiCommunicator final : public Communicator {
 public:
  explicit MpiCommunicator(Threading threading) {
    const int level = threading == Threading::kSingle ? MPI_THREAD_SINGLE : MPI_THREAD_SERIALIZED;
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, level, &provided);
    if (provided < level) throw UnavailableError("this MPI cannot be called from several threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
  }

  // After an error the other ranks may never come, and this would wait for them.
  ~MpiCommunicator() override {
    if (std::uncaught_exceptions() == 0) MPI_Finalize();
  }

  int rank() const override { return rank_; }
  int ranks() const override { return ranks_; }

  void start_all_reduce(ArrayView values) override {
    MPI_Iallreduce(MPI_IN_PLACE, values.data, static_cast<int>(values.size), type_of(values),
                   MPI_SUM, MPI_COMM_WORLD, &requests_.emplace_back());
  }

  void start_reduce(int root, ArrayView values) override {
    const bool own = root == rank_;
    MPI_Ireduce(own ? MPI_IN_PLACE : values.data, own ? values.data : nullptr,
                static_cast<int>(values.size), type_of(values), MPI_SUM, root, MPI_COMM_WORLD,
                &requests_.emplace_back());
  }

  void start_broadcast(int root, ArrayView values) override {
    MPI_Ibcast(values.data, static_cast<int>(values.size), type_of(values), root, MPI_COMM_WORLD,
               &requests_.emplace_back());
  }

  // MPI moves work along only while it is being called, so an empty group helps too.
  void group(const std::function<void()>& starts) override {
    starts();
    int done = 0;
    if (!requests_.empty())
      MPI_Testall(count(requests_), requests_.data(), &done, MPI_STATUSES_IGNORE);
    if (done != 0) requests_.clear();
  }

  void finish() override {
    MPI_Waitall(count(requests_), requests_.data(), MPI_STATUSES_IGNORE);
    requests_.clear();
  }

  void sum(std::span<double> values) override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), count(values), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }

 private:
  static int count(const auto& items) { return static_cast<int>(items.size()); }

  int rank_ = 0;
  int ranks_ = 1;
  std::vector<MPI_Request> requests_;
};

}  // namespace

std::unique_ptr<Communicator> start_mpi(Threading threading) {
  return std::make_unique<MpiCommunicator>(threading);
}

}  // namespace cnnbench
