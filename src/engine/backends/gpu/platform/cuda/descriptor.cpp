#include "engine/backends/gpu/platform/cuda/descriptor.hpp"

#include <fmt/format.h>
#include "base/fold.hpp"

namespace cnnbench::gpu {

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) {
  cudnnBackendDescriptor_t handle = nullptr;
  check(cudnnBackendCreateDescriptor(type, &handle), "make a descriptor");
  state_->handle = {handle, cudnnBackendDestroyDescriptor};
}

Descriptor& Descriptor::link(Name name, const std::vector<Descriptor>& others) {
  state_->linked.insert(state_->linked.end(), others.begin(), others.end());
  return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, each(others, &Descriptor::get));
}

Descriptor& Descriptor::finalise() {
  check(cudnnBackendFinalize(get()), "accept a description");
  return *this;
}

bool Descriptor::try_finalise() { return cudnnBackendFinalize(get()) == CUDNN_STATUS_SUCCESS; }

std::int64_t Descriptor::read_integer(Name name) const {
  std::int64_t value = 0;
  read_values(name, CUDNN_TYPE_INT64, 1, &value);
  return value;
}

std::vector<Descriptor> Descriptor::read_descriptors(Name name, cudnnBackendDescriptorType_t type,
                                                     std::int64_t most) const {
  std::vector<Descriptor> found;
  while (std::ssize(found) < most) found.emplace_back(type).state_->linked.push_back(*this);
  const std::int64_t count =
      read_values(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, each(found, &Descriptor::get).data());
  found.erase(found.begin() + std::min(count, most), found.end());
  return found;
}

Descriptor& Descriptor::set_values(Name name, Type type, std::int64_t count, const void* values) {
  check(cudnnBackendSetAttribute(get(), name, type, count, values),
        fmt::format("set attribute {}", static_cast<int>(name)));
  return *this;
}

std::int64_t Descriptor::read_values(Name name, Type type, std::int64_t most, void* values) const {
  std::int64_t count = 0;
  check(cudnnBackendGetAttribute(get(), name, type, most, &count, values),
        fmt::format("read attribute {}", static_cast<int>(name)));
  return count;
}

}  // namespace cnnbench::gpu
