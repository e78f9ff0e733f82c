// It reaches into the device's memory, so it runs only on the stand-in.
#include "cuda/stand_in/stand_in.hpp"
#include "engine/backends/gpu/actions/actions.hpp"
#include "faults/planted.hpp"

namespace cnnbench::gpu {
namespace {

void spoil_gradient(const Storage& storage, const testing::Planted& planted) {
  const ParameterMap::Place& place = storage.map().places[planted.weights()];
  const Address address = storage.gradient(planted.node(), Role::kWeights);
  std::vector<float> stored = stand_in::load(address, place.size, storage.element());
  std::vector<double> gradient(storage.plan().parameters[planted.weights()].size);
  place.for_each([&](auto index, auto at) { gradient[index] = stored[at]; });
  const std::vector<float> spoilt = planted.spoil(gradient);
  place.for_each([&](auto index, auto at) { stored[at] = spoilt[index]; });
  stand_in::store(address, stored, storage.element());
}

void halve(const Storage& storage, int buffer) {
  const std::int64_t count = storage.plan().bytes(buffer) / bytes_of(storage.element());
  std::vector<float> values = stand_in::load(storage.buffer(buffer), count, storage.element());
  for (float& value : values) value /= 2;
  stand_in::store(storage.buffer(buffer), values, storage.element());
}

}  // namespace

Action sound_action(ActionContext& context, const Call& call) asm("__real_" WRAPPED);
Action faulty_action(ActionContext& context, const Call& call) asm("__wrap_" WRAPPED);

Action faulty_action(ActionContext& context, const Call& call) {
  Action action = sound_action(context, call);
  action.run = [sound = action.run, &storage = context.storage, &call](const Queue& queue) {
    const testing::Planted planted(storage.plan());
    const Address weights = storage.parameter(planted.node(), Role::kWeights);
    const std::int64_t size = storage.map().places[planted.weights()].size;
    const auto before = std::make_shared<std::vector<float>>();
    const auto then = [&](bool wanted, const std::function<void()>& work) {
      if (wanted) stand_in::enqueue(queue.stream().get(), work);
    };
    then(planted.skips(call), [=] { *before = stand_in::load(weights, size, Element::kFloat); });
    sound(queue);
    then(planted.skips(call), [=] { stand_in::store(weights, *before, Element::kFloat); });
    then(planted.spoils_gradient(call), [&storage, planted] { spoil_gradient(storage, planted); });
    then(planted.halves_output(call), [&storage, &call] { halve(storage, call.output); });
  };
  return action;
}

}  // namespace cnnbench::gpu
