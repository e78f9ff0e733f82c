#include "worker/tracing.hpp"

#include <bit>

#include "base/random.hpp"
#include "engine/backends/reference/reference.hpp"
#include "worker/protocol/trace.hpp"

namespace cnnbench {
namespace {

std::uint64_t checksum_of(const std::vector<double>& values) {
  std::uint64_t sum = 0;
  for (std::uint64_t i = 0; const double value : values)
    sum += split_mix(std::bit_cast<std::uint64_t>(value) + i++);
  return sum;
}

void finish_trace(const Share& share, const Trace& trace, double loss) {
  const Plan& plan = share.session.plan();
  Trace::Summary summary{share.first_image, plan.recipe.batch_size, loss};
  const bool has_peers = plan.recipe.ranks > 1 && share.updates;
  for (int id = 0; has_peers && id < std::ssize(plan.parameters); ++id) {
    if (plan.parameters[id].trainable())
      summary.checksums.push_back(checksum_of(share.session.read_parameter(id)));
  }
  trace.write_summary(summary);
  share.session.gather();
  for (int id = 0; share.first_image == 0 && id < std::ssize(plan.parameters); ++id) {
    const Parameter& parameter = plan.parameters[id];
    if (!parameter.trainable()) continue;
    trace.write(Trace::gradient(parameter), share.session.read_gradient(id));
    trace.write(Trace::updated(parameter), share.session.read_parameter(id));
  }
}

}  // namespace

void report_gradients(Session& session, double loss, EventWriter& events) {
  std::vector<double> norms;
  const std::vector<Parameter>& parameters = session.plan().parameters;
  for (int id = 0; id < std::ssize(parameters); ++id) {
    if (parameters[id].trainable()) norms.push_back(reference::norm_of(session.read_gradient(id)));
  }
  events.write({.event = Event::kVerified, .loss = loss, .gradient_norms = norms});
}

void verify_step(const Job& job, Training& training, EventWriter& events) {
  const double loss = *training.step().loss;
  training.for_each_share([&](const Share& share) {
    if (share.first_image == job.recipe.rank * job.recipe.batch_size)
      report_gradients(share.session, loss, events);
  });
}

void trace_steps(const Job& job, Training& training, const fs::path& folder, EventWriter& events) {
  const int own_first_image = job.recipe.rank * job.recipe.batch_size;
  for (int step = 1; step <= job.num_batches; ++step) {
    training.for_each_share([&](const Share& share) {
      share.session.watch([trace = Trace(folder, step, share.first_image)](int node, auto& values) {
        trace.write(Trace::output(node), values);
      });
    });
    std::array loss{*training.step().loss / job.recipe.ranks};
    if (job.recipe.ranks > 1) training.sum_over_processes(loss);
    training.for_each_share([&](const Share& share) {
      finish_trace(share, Trace(folder, step, share.first_image), loss[0]);
      if (step == 1 && share.first_image == own_first_image)
        report_gradients(share.session, loss[0], events);
    });
  }
}

}  // namespace cnnbench
