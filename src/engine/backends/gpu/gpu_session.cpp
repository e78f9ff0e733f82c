#include "engine/backends/gpu/gpu_session.hpp"

#include <deque>

#include "base/random.hpp"
#include "engine/backends/gpu/actions/fused_norms.hpp"
#include "engine/backends/gpu/norm_sites.hpp"
#include "engine/backends/gpu/stem.hpp"
#include "engine/backends/gpu/transfer.hpp"

namespace cnnbench::gpu {

GpuSession::GpuSession(const Graph& graph, const Recipe& recipe, Options options)
    : options_(std::move(options)),
      plan_(choose_plan(graph, recipe)),
      main_(recipe.precision, true),
      background_(recipe.precision, false),
      storage_(plan_) {
  new (last_state_.get()) StepState;
  if (options_.ranks != nullptr) {
    options_.ranks->before_abort([this] { graphs_.clear(); });
    if (recipe.training()) exchange_.emplace(storage_, *options_.ranks, options_.shards_update);
  }
  storage_.reset(stream());
  make_actions();
  // Libraries load code at its first use, which must not fall in a capture or beside a
  // collective.
  for (std::size_t id = 0; id < actions_.size(); ++id) {
    const Queue& queue = queue_of(plan_.calls[id]);
    actions_[id].run(queue);
    queue.stream().synchronise();
  }
  storage_.reset(stream());
}

GpuSession::~GpuSession() {
  if (options_.ranks != nullptr) options_.ranks->before_abort([] {});
}

Plan GpuSession::choose_plan(const Graph& graph, const Recipe& recipe) {
  StemChoice stem = choose_stem(graph, recipe, plan_options(recipe, options_.inspect),
                                options_.rules, options_.repeatable, options_.choices);
  rule_outcomes_["stem"] = stem.outcome;
  wrong_algorithms_ = std::move(stem.wrong);
  Plan plan = make_plan(graph, recipe, stem.options);
  if (options_.rules.norm_apply != Use::kNever &&
      obstacle_to_fused_norms(recipe, options_.repeatable).empty()) {
    keep_norm_inputs(plan);
  }
  return plan;
}

void GpuSession::make_actions() {
  const Recipe& recipe = plan_.recipe;
  const Engines engines = recipe.deterministic ? Engines::kFirst : options_.rules.engines;
  rule_outcomes_["engines"] = name_of(engines);
  Tuner tuner(main_, options_.choices, engines == Engines::kTimed);
  ActionContext context{storage_,
                        {main_, algorithm_limits(recipe, options_.repeatable)},
                        tuner,
                        1.0 * recipe.batch_size * recipe.ranks + options_.host_images,
                        exchange_ ? exchange_->shard() : Shard{},
                        options_.tile_bytes};
  for (const Call& call : plan_.calls) actions_.push_back(make_action(context, call));
  FusedNorms fused = fuse_norms(context, options_.rules, actions_);
  rule_outcomes_.merge(fused.outcomes);
  skipped_outputs_ = std::move(fused.skipped_outputs);
  wrong_algorithms_.insert(wrong_algorithms_.end(), tuner.wrong().begin(), tuner.wrong().end());
  std::map<const Queue*, std::int64_t> needed;
  for (std::size_t id = 0; id < actions_.size(); ++id) {
    std::int64_t& bytes = needed[&queue_of(plan_.calls[id])];
    bytes = std::max(bytes, actions_[id].workspace_bytes);
  }
  for (Queue* queue : {&main_, &background_}) queue->resize_workspace(needed[queue]);
}

const Queue& GpuSession::queue_of(const Call& call) const {
  return call.pass == Pass::kWeightGradient ? background_ : main_;
}

void GpuSession::enqueue_passes() {
  struct Pending {
    std::size_t last_beside;  // after this operation, the plan reuses what it reads
    StreamEvent done{};
  };
  std::deque<Pending> pending;
  const StreamEvent ready;
  enqueue_copy(plan_.images);
  for (std::size_t id = 0; id < actions_.size(); ++id) {
    const Call& call = plan_.calls[id];
    for (; !pending.empty() && (pending.front().last_beside < id || call.is("update"));
         pending.pop_front())
      pending.front().done.wait_in(stream());
    if (call.is("update")) break;
    const Queue& queue = queue_of(call);
    if (&queue == &background_) ready.order(stream(), queue.stream());
    actions_[id].run(queue);
    enqueue_copy(call.output);
    if (&queue == &main_) continue;
    pending.emplace_back(Pending{id + plan_.options.weight_gradient_lag})
        .done.record(queue.stream());
    if (exchange_) exchange_->offer(call.node, queue.stream());
  }
  if (!exchange_) return;
  computed_.take(stream());
  exchange_->finish(stream());
  summed_.take(stream());
}

void GpuSession::enqueue_copy(int buffer) {
  const auto copy = copies_.find(buffer);
  if (copy == copies_.end()) return;
  if (skipped_outputs_.contains(buffer)) skipped_outputs_.at(buffer).run(main_);
  stream().start_copy(copy->second.address(), storage_.buffer(buffer), copy->second.bytes());
}

void GpuSession::watch(Watcher watcher) {
  watcher_ = std::move(watcher);
  for (const auto& [buffer, node] : watched_nodes(plan_))
    copies_.try_emplace(buffer, plan_.bytes(buffer));
  graphs_.clear();
}

void GpuSession::gather() {
  if (!exchange_ || !options_.shards_update) return;
  exchange_->gather(stream());
  const Timestamp done;
  done.take(stream());
  wait_for(done);
  gathered_ = true;
}

void GpuSession::enqueue_update() {
  if (plan_.recipe.training()) {
    if (plan_.recipe.precision == Precision::kFp16) {
      main_.launch(FindOverflow{storage_.flat_extent(), storage_.all_gradients(),
                                storage_.state() + offsetof(StepState, overflow)});
      if (exchange_) exchange_->share_overflow(stream());
    }
    actions_.back().run(main_);
    if (exchange_) exchange_->share_weights(stream());
  }
  stream().start_copy(last_state_.get(), storage_.state(), sizeof(StepState));
}

void GpuSession::add_host_trainer(HostTrainer host) {
  host_.emplace(storage_, main_, std::move(host));
}

void GpuSession::capture() {
  if (!graphs_.empty()) return;
  graphs_.emplace_back(stream(), [&] {
    enqueue_passes();
    if (!host_) enqueue_update();
  });
  if (host_) graphs_.emplace_back(stream(), [&] { enqueue_update(); });
  stream().synchronise();
}

double GpuSession::step_while(const std::function<void()>& meanwhile) {
  capture();
  start_.take(stream());
  if (uploader_) uploader_->deliver(main_);
  graphs_[0].launch(stream());
  if (host_) {
    end_.take(stream());
    wait_for(end_);
    host_->add_gradients();
    graphs_[1].launch(stream());
  }
  end_.take(stream());
  meanwhile();
  wait_for_step();
  if (host_ && plan_.recipe.rank == 0) host_->export_parameters();
  gathered_ = false;
  if (watcher_) {
    for (const auto& [buffer, node] : watched_nodes(plan_)) {
      auto values = gpu::read_buffer(storage_, stream(), buffer, copies_.at(buffer).address());
      watcher_(node, values);
    }
  }
  return last_state().loss;
}

void GpuSession::stage(const BatchView& batch) {
  if (!uploader_) uploader_.emplace(storage_);
  uploader_->stage(batch);
}

void GpuSession::save_state() {
  saved_.clear();
  for (const Memory* part : storage_.trained_state())
    stream().copy(saved_.emplace_back(part->bytes()).data(), part->address(), part->bytes());
}

void GpuSession::restore_state() {
  for (int i = 0; const Memory* part : storage_.trained_state())
    stream().copy(part->address(), saved_.at(i++).data(), part->bytes());
  stream().copy(last_state_.get(), storage_.state(), sizeof(StepState));
}

void GpuSession::wait_for(const Timestamp& moment) {
  options_.ranks != nullptr ? options_.ranks->wait_for(moment) : stream().synchronise();
}

void GpuSession::wait_for_step() {
  constexpr double kLeastLimit = 30;
  if (options_.ranks == nullptr) return stream().synchronise();
  const double limit = longest_step_ > 0 ? std::max(kLeastLimit, 20 * longest_step_) : INFINITY;
  options_.ranks->wait_for(end_, {{exchange_ ? computed_ : end_, limit}});
  longest_step_ = std::max(longest_step_, step_seconds());
}

double GpuSession::wait_seconds() const { return exchange_ ? summed_.seconds_since(computed_) : 0; }

std::vector<double> GpuSession::time_operations(int steps) {
  const std::vector<Timestamp> marks(actions_.size() + 1);
  main_.resize_workspace(std::max(main_.workspace().bytes(), background_.workspace().bytes()));
  graphs_.clear();  // they hold the old workspace
  const CapturedGraph serial(stream(), [&] {
    marks[0].take(stream());
    for (std::size_t id = 0; id < actions_.size(); ++id) {
      actions_[id].run(main_);
      marks[id + 1].take(stream());
    }
  });
  std::vector<double> seconds(actions_.size());
  for (int step = 0; step < steps; ++step) {
    serial.launch(stream());
    stream().synchronise();
    for (std::size_t id = 0; id < seconds.size(); ++id)
      seconds[id] += marks[id + 1].seconds_since(marks[id]) / steps;
  }
  return seconds;
}

void GpuSession::write_batch(const Batch& batch) {
  gpu::write_buffer(storage_, stream(), plan_.images, batch.images);
  stream().copy(storage_.labels(), batch.labels.data(), std::ssize(batch.labels) * sizeof(int));
}

void GpuSession::write_parameter(int id, std::span<const float> values) {
  gpu::write_parameter(storage_, stream(), id, values);
}

std::vector<double> GpuSession::read_parameter(int id) {
  const auto [node, role, size] = plan_.parameters.at(id);
  if (options_.shards_update && !gathered_ && role == Role::kWeights)
    return gpu::read_parameter(storage_, stream(), id, storage_.working(node, role),
                               storage_.element());
  return gpu::read_parameter(storage_, stream(), id, storage_.parameter(node, role),
                             Element::kFloat);
}

std::vector<double> GpuSession::read_gradient(int id) {
  const auto [node, role, size] = plan_.parameters.at(id);
  std::vector<double> values =
      gpu::read_parameter(storage_, stream(), id, storage_.gradient(node, role),
                          role == Role::kWeights ? storage_.element() : Element::kFloat);
  for (double& value : values) value /= last_state().used_scale;
  return values;
}

std::vector<double> GpuSession::read_buffer(int buffer) {
  std::vector<double> values =
      gpu::read_buffer(storage_, stream(), buffer, storage_.buffer(buffer));
  for (double& value : values)
    value /= buffer == plan_.image_gradient ? last_state().used_scale : 1;
  return values;
}

std::vector<int> GpuSession::read_labels() {
  std::vector<int> labels(plan_.recipe.batch_size * std::size_t{1} *
                          plan_.graph.labels_per_sample());
  stream().copy(labels.data(), storage_.labels(), std::ssize(labels) * sizeof(int));
  return labels;
}

bool GpuSession::parameters_are_finite() {
  const Memory flag(sizeof(int));
  stream().clear(flag);
  if (storage_.map().trainable > 0)
    main_.launch(FindOverflow{storage_.flat_extent(), storage_.used_parameters(), flag.address()});
  int found = 0;
  stream().copy(&found, flag.address(), sizeof(found));
  return found == 0;
}

std::uint64_t GpuSession::parameters_checksum() {
  const Mixed used = storage_.used_parameters();
  const ParameterMap& map = storage_.map();
  std::uint64_t sum = 0;
  const auto add = [&](const void* values, std::int64_t bytes) {
    std::vector<std::uint64_t> words(bytes / sizeof(std::uint64_t));
    stream().copy(words.data(), values, bytes);
    for (const std::uint64_t word : words) sum = split_mix(sum + word);
  };
  add(used.weights, used.weight_packs * kPackBytes);
  add(used.vectors, (map.trainable - map.weights) * std::int64_t{sizeof(float)});
  return sum;
}

double GpuSession::planned_bytes() const {
  return static_cast<double>(storage_.bytes() + main_.workspace().bytes() +
                             background_.workspace().bytes() +
                             (exchange_ ? exchange_->own_bytes() : 0));
}

}  // namespace cnnbench::gpu
