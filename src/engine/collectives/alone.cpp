#include "engine/collectives/fabric.hpp"

namespace cnnbench {

std::unique_ptr<Communicator> start_mpi(Threading /*threading*/) { return nullptr; }

std::unique_ptr<Fabric> mpi_fabric(std::unique_ptr<Communicator> /*ranks*/) { return nullptr; }

}  // namespace cnnbench
