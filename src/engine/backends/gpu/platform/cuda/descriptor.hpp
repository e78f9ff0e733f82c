#pragma once

#include <algorithm>
#include <vector>

#include "engine/backends/gpu/platform/cuda/check.hpp"
#include "engine/backends/gpu/platform/runtime.hpp"

namespace cnnbench::gpu {

/// One object of cuDNN's graph API. It keeps alive those that it refers to.
class Descriptor {
 public:
  using Name = cudnnBackendAttributeName_t;
  using Type = cudnnBackendAttributeType_t;

  explicit Descriptor(cudnnBackendDescriptorType_t type);

  cudnnBackendDescriptor_t get() const { return state_->handle; }

  template <class T>
  Descriptor& set(Name name, Type type, const std::vector<T>& values) {
    return set_values(name, type, std::ssize(values), values.data());
  }
  template <class T>
  Descriptor& set(Name name, Type type, T value) {
    return set_values(name, type, 1, &value);
  }
  Descriptor& set(Name name, const std::vector<std::int64_t>& values) {
    return set(name, CUDNN_TYPE_INT64, values);
  }
  Descriptor& link(Name name, const std::vector<Descriptor>& others);
  Descriptor& link(Name name, const Descriptor& other) { return link(name, std::vector{other}); }

  Descriptor& finalise();
  /// Whether cuDNN supports what was set.
  bool try_finalise();

  template <class T>
  std::vector<T> read(Name name, Type type, std::int64_t most) const {
    std::vector<T> values(most);
    values.resize(std::min(most, read_values(name, type, most, values.data())));
    return values;
  }
  std::int64_t read_integer(Name name) const;
  std::vector<Descriptor> read_descriptors(Name name, cudnnBackendDescriptorType_t type,
                                           std::int64_t most) const;

 private:
  struct State {
    std::vector<Descriptor> linked;
    Handle handle;
  };

  Descriptor& set_values(Name name, Type type, std::int64_t count, const void* values);
  std::int64_t read_values(Name name, Type type, std::int64_t most, void* values) const;

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace cnnbench::gpu
