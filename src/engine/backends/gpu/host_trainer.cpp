#include "engine/backends/gpu/host_trainer.hpp"

namespace cnnbench::gpu {

HostTrainerLink::HostTrainerLink(const Storage& storage, const Queue& queue, HostTrainer host)
    : storage_(storage),
      queue_(queue),
      host_(std::move(host)),
      values_(static_cast<std::int64_t>(host_.parameters.size_bytes())),
      positions_(storage.map().trainable * std::int64_t{sizeof(int)}) {
  std::vector<int> positions(storage.map().trainable, -1);
  for (int id = 0; id < std::ssize(storage.plan().parameters); ++id) {
    if (!storage.plan().parameters[id].trainable()) continue;
    const std::vector<int> theirs = host_.positions(id);
    const ParameterMap::Place& place = storage.map().places[id];
    place.for_each([&](auto index, auto ours) { positions[place.offset + ours] = theirs[index]; });
  }
  queue.stream().copy(positions_.address(), positions.data(), positions_.bytes());
}

void HostTrainerLink::add_gradients() const {
  host_.wait();
  queue_.stream().start_copy(values_.address(), host_.gradients.data(), values_.bytes());
  queue_.launch(AddHostGradients{storage_.flat_extent(), storage_.all_gradients(), host_values(),
                                 static_cast<float>(host_.share), storage_.state()});
}

void HostTrainerLink::export_parameters() const {
  queue_.stream().clear(values_);  // for the host's padding
  queue_.launch(
      ExportParameters{storage_.flat_extent(), storage_.used_parameters(), host_values()});
  queue_.stream().copy(host_.parameters.data(), values_.address(), values_.bytes());
}

}  // namespace cnnbench::gpu
