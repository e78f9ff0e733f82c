#pragma once

#include <optional>

#include "engine/backends/gpu/kernels/launch.hpp"
#include "engine/backends/gpu/platform/libraries.hpp"

namespace cnnbench::gpu {

/// A stream, with all that its work must not share with another stream's.
class Queue {
 public:
  Queue(Precision precision, bool urgent);

  const Stream& stream() const { return stream_; }
  const MathLibraries& libraries() const { return *libraries_; }

  void launch(const Kernel& kernel) const;
  void fill_with_noise(Address memory, std::int64_t bytes, int stream = 0) const;

  const Memory& workspace() const { return workspace_; }
  void resize_workspace(std::int64_t bytes);

 private:
  Precision precision_;
  Card card_ = current_card();
  Stream stream_;
  Memory scratch_;
  Memory blas_workspace_{MathLibraries::kBlasWorkspaceBytes};
  Memory workspace_;
  std::optional<MathLibraries> libraries_;
};

/// One way to do an operation, with its addresses bound.
struct Action {
  std::string name;
  std::function<void(const Queue&)> run;
  std::int64_t workspace_bytes = 0;
};

inline constexpr auto kOwnKernels = "own";

Action own_action(std::vector<Kernel> kernels);
/// Both in turn, under the name of the first.
Action followed_by(Action first, Action second);

}  // namespace cnnbench::gpu
