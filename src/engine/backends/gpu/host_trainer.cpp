#include "engine/backends/gpu/host_trainer.hpp"

namespace cnnbench::cuda {

GuestLink::GuestLink(const Storage& storage, const Queue& queue, Guest guest)
    : storage_(storage),
      queue_(queue),
      guest_(std::move(guest)),
      values_(static_cast<std::int64_t>(guest_.parameters.size_bytes())),
      positions_(storage.map().trainable * std::int64_t{sizeof(int)}) {
  std::vector<int> positions(storage.map().trainable, -1);
  for (int id = 0; id < std::ssize(storage.plan().parameters); ++id) {
    if (!storage.plan().parameters[id].trainable()) continue;
    const std::vector<int> theirs = guest_.positions(id);
    const ParameterMap::Place& place = storage.map().places[id];
    place.for_each([&](auto index, auto ours) { positions[place.offset + ours] = theirs[index]; });
  }
  queue.stream().copy(positions_.address(), positions.data(), positions_.bytes());
}

void GuestLink::add_gradients() const {
  guest_.wait();
  queue_.stream().start_copy(values_.address(), guest_.gradients.data(), values_.bytes());
  queue_.launch(AddForeignGradients{storage_.flat_extent(), storage_.all_gradients(), foreign(),
                                    static_cast<float>(guest_.share), storage_.state()});
}

void GuestLink::export_parameters() const {
  queue_.stream().clear(values_);  // for the guest's padding
  queue_.launch(ExportParameters{storage_.flat_extent(), storage_.used_parameters(), foreign()});
  queue_.stream().copy(guest_.parameters.data(), values_.address(), values_.bytes());
}

}  // namespace cnnbench::cuda
