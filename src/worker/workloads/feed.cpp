#include "worker/workloads/feed.hpp"

#include <set>

#include "base/units.hpp"

namespace cnnbench {
namespace {

void add_contents(const input::Dataset& dataset, InputAccount& about) {
  const input::Contents contents = dataset.contents();
  const input::Listing& listing = dataset.listing();
  about.layout = contents.layout;
  about.images = contents.images;
  about.classes = contents.classes;
  about.left_out.insert(listing.left_out.begin(), listing.left_out.end());
  if (listing.more_left_out > 0) about.more_left_out = listing.more_left_out;
  about.passed_over = listing.passed_over;
}

}  // namespace

input::PipelineOptions pipeline_options(const Job& job, int device, int devices) {
  const Recipe& recipe = job.recipe;
  const std::ptrdiff_t readers = std::ssize(job.reader_cpus) / devices;
  const auto first = job.reader_cpus.begin() + device * readers;
  return {.image = job.graph.image(),
          .classes = job.graph.classes(),
          .batch_size = recipe.batch_size,
          .distorts = recipe.mode != Mode::kForward,
          .seed = recipe.seed,
          .rank = recipe.rank * devices + device,
          .ranks = recipe.ranks * devices,
          .cpus = {first, first + readers},
          .pinned = job.pinned};
}

Feed::Feed(const Job& job) : job_(job), dataset_(job.data, job.recipe.seed) {
  if (job.graph.reads_tokens())
    throw UnavailableError("`data` holds images, and {} reads tokens", job.graph.name);
}

void Feed::start(int devices, const Allocate& allocate) {
  for (int device = 0; device < devices; ++device) {
    input::PipelineOptions options = pipeline_options(job_, device, devices);
    options.allocate = allocate;
    pipelines_.push_back(std::make_unique<input::Pipeline>(dataset_, options));
  }
}

input::Effort Feed::effort() const {
  input::Effort total;
  for (const auto& pipeline : pipelines_) total.add(pipeline->effort());
  return total;
}

void Feed::begin_timing() {
  effort_before_ = effort();
  waiting_seconds_ = 0;
}

InputAccount Feed::end_timing(const Totals& totals) const {
  input::Effort spent = effort();
  if (spent.images > effort_before_.images) spent.add(effort_before_, -1);
  const std::int64_t readers = std::ssize(job_.reader_cpus);
  const std::int64_t cores = std::ssize(std::set(job_.reader_cpus.begin(), job_.reader_cpus.end()));
  const std::int64_t image_bytes = job_.graph.image().size() * sizeof(float) + sizeof(int);
  InputAccount about{
      .format = dataset_.format_name(),
      .files = dataset_.file_count(),
      .readers = readers,
      .reader_cores = cores,
      .storage_images_per_second = 1.0 * readers * spent.images / spent.reading_seconds,
      .storage_mb_per_second = 1.0 * readers * spent.bytes / kMebibyte / spent.reading_seconds,
      .decoding_images_per_second = 1.0 * cores * spent.images / spent.decoding_seconds};
  if (job_.recipe.mode != Mode::kInput) {
    about.trainer_images_per_second =
        static_cast<double>(totals.count) / (totals.seconds - waiting_seconds_);
    about.input_wait_share = waiting_seconds_ / totals.seconds;
    about.input_bytes_per_step = totals.count / totals.steps * image_bytes;
  }
  // A kernel without this file counts no reads, and raw pixels were all read beforehand.
  if (fs::exists("/proc/self/io") && !dataset_.planes())
    about.page_cache_share = std::max(0.0, 1 - spent.fetched_bytes / spent.bytes);
  for (const auto& pipeline : pipelines_) {
    input::Losses losses = pipeline->losses();
    for (const auto& [image, fault] : losses.corrupt) about.skipped.set(image, fault);
    about.left_out.merge(losses.left_out);
  }
  // Only now, since counting fills the page cache. All ranks would find the same.
  if (job_.recipe.rank == 0) add_contents(dataset_, about);
  return about;
}

}  // namespace cnnbench
