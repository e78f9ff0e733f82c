#include "worker/replay.hpp"

#include <bit>

#include "base/error.hpp"
#include "base/units.hpp"

namespace cnnbench {

void Replay::check(double loss, bool long_enough, double elapsed_seconds) {
  const std::int64_t step = ++steps_;
  if (!checksum_) {
    losses_.push_back(loss);
    if (!long_enough) return;
    checksum_ = start_.checksum_now();
    return start_.restore();
  }
  const auto differs = [&](const std::string& what) {
    return Error("a bit-exact replay differed after {}, a sign of faulty hardware: {}",
                 format_duration(elapsed_seconds), what);
  };
  const std::int64_t round = std::ssize(losses_);
  const double recorded = losses_[(step - 1) % round];
  if (std::bit_cast<std::uint64_t>(loss) != std::bit_cast<std::uint64_t>(recorded))
    throw differs(fmt::format("step {} gave the loss {}, not {}", step, loss, recorded));
  if (step % round != 0) return;
  if (start_.checksum_now() != *checksum_)
    throw differs(fmt::format("steps {} to {} ended with other weights", step - round + 1, step));
  start_.restore();
}

}  // namespace cnnbench
