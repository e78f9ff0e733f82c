#include "engine/collectives/communicator.hpp"

namespace cnnbench {

std::unique_ptr<Communicator> join_ranks() { return nullptr; }

}  // namespace cnnbench
