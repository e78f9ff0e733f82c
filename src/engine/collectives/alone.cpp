#include "engine/collectives/communicator.hpp"

namespace cnnbench {

std::unique_ptr<Communicator> start_mpi() { return nullptr; }

}  // namespace cnnbench
