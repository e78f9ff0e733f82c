#include "engine/backends/gpu/batch_uploader.hpp"

namespace cnnbench::gpu {

BatchUploader::BatchUploader(const Storage& storage)
    : storage_(storage),
      images_(storage.plan().elements(storage.plan().images) * std::int64_t{sizeof(float)}),
      labels_(storage.plan().recipe.batch_size * std::int64_t{sizeof(int)}) {
  delivered_.record(copies_);
}

void BatchUploader::stage(const BatchView& batch) const {
  delivered_.wait_in(copies_);
  copies_.start_copy(images_.address(), batch.images.data(), images_.bytes());
  copies_.copy(labels_.address(), batch.labels.data(), labels_.bytes());
}

void BatchUploader::deliver(const Queue& queue) const {
  const Plan& plan = storage_.plan();
  const std::int64_t pixels = plan.pixels(plan.images);
  queue.launch(TakeImages{flat_extent(pixels), pixels, plan.shape(plan.images).channels,
                          plan.buffers[plan.images].stored_channels, images_.address(),
                          storage_.buffer(plan.images)});
  queue.stream().start_copy(storage_.labels(), labels_.address(), labels_.bytes());
  delivered_.record(queue.stream());
}

}  // namespace cnnbench::gpu
