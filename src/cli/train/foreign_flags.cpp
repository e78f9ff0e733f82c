#include "cli/train/foreign_flags.hpp"

namespace cnnbench {
namespace {

/// Flags that have no effect for one reason. Spaces separate the names.
struct IdleGroup {
  const char* reason;
  const char* switches;
  const char* others;
};

const std::vector<IdleGroup> kIdleGroups{
    {"cnnbench writes no checkpoints, and restores none", "",
     "train_dir save_model_secs save_model_steps max_ckpts_to_keep pretrain_dir "
     "backbone_model_path"},
    {"cnnbench writes no summaries", "", "summary_verbosity save_summaries_steps eval_dir"},
    {"`train` writes no such logs, but `cnnbench run` stores results", "ml_perf_compliance_logging",
     "benchmark_log_dir benchmark_test_id result_storage log_dir"},
    {"it writes no file, but `cnnbench models NAME --graph` prints a graph", "",
     "graph_file partitioned_graph_file_prefix"},
    {"it writes no file, but --profile and --trace_file do", "", "tfprof_file"},
    {"a trace is always in Chrome's format", "use_chrome_trace_format", ""},
    {"the engine chooses the layout for the device", "enable_layout_optimizer",
     "data_format input_data_format"},
    {"the engine has its own compiler",
     "xla xla_compile enable_optimizations freeze_when_forward_only",
     "rewriter_config trt_max_workspace_size_bytes"},
    {"the engine chooses its kernels", "winograd_nonfused batchnorm_persistent",
     "autotune_threshold"},
    {"the engine is not TensorFlow",
     "use_tf_layers use_resource_vars compute_lr_on_cpu single_l2_loss_op sparse_to_dense_grads "
     "use_python32_barrier",
     "debugger"},
    {"each step is timed to its end", "sync_on_finish", ""},
    {"memory is planned in advance",
     "allow_growth force_gpu_compatible use_unified_memory timestamped_allocator",
     "gpu_memory_frac_for_testing gpu_kt_max_interval gpu_kt_max_bytes gpu_kt_max_pending "
     "gpu_pending_cap"},
    {"oneDNN is always used on a CPU", "mkl", ""},
    {"cnnbench pins the threads", "use_numa_affinity", "kmp_affinity"},
    {"cnnbench manages the threads", "",
     "kmp_blocktime kmp_settings gpu_thread_mode per_gpu_thread_count"},
    {"parameters stay on the devices that train", "", "local_parameter_device horovod_device"},
    {"NCCL or MPI chooses the route", "hierarchical_copy use_nccl",
     "all_reduce_spec network_topology gpu_indices server_protocol"},
    {"gradients are always summed in buckets", "",
     "gradient_repacking agg_small_grads_max_bytes agg_small_grads_max_group "
     "allreduce_merge_scope"},
    {"--all_reduce_precision says how gradients travel", "compact_gradient_transfer", ""},
    {"the loss scale of fp16 adjusts itself", "fp16_enable_auto_loss_scale",
     "fp16_loss_scale fp16_inc_loss_scale_every_n"},
    {"the learning rate stays at --init_learning_rate", "",
     "piecewise_learning_rate_schedule num_epochs_per_decay learning_rate_decay_factor "
     "num_learning_rate_warmup_epochs minimum_learning_rate resnet_base_lr"},
    {"the optimizers keep their usual constants, but for --momentum", "",
     "rmsprop_decay rmsprop_momentum rmsprop_epsilon adam_beta1 adam_beta2 adam_epsilon"},
    {"the loss that is shown never includes weight decay", "", "loss_type_to_report"},
    {"the rate that is shown is the mean of all steps so far", "", "display_perf_ewma"},
    {"nothing is evaluated", "collect_eval_results_async",
     "eval_interval_secs eval_batch_size num_eval_batches num_eval_epochs"},
    {"training always crops and flips JPEG and PNG images, and distorts nothing else",
     "distortions distort_color_in_yiq ml_perf", "input_preprocessor"},
    {"the readers follow one plan, and --datasets_num_private_threads says how many there are",
     "use_datasets use_data_sets datasets_use_prefetch datasets_sloppy_parallel_interleave "
     "use_multi_device_iterator fuse_decode_and_crop",
     "batch_group_size datasets_prefetch_buffer_size datasets_prefetch_threadpool_size "
     "datasets_parallel_interleave_cycle_length datasets_parallel_interleave_prefetch "
     "multi_device_iterator_max_buffer_size"},
    {"cnnbench prints the same lines in any case", "flush_stdout logtostderr alsologtostderr",
     "verbosity stderrthreshold"}};

/// Flags that are refused for one reason, where they matter.
struct RefusedGroup {
  IdleGroup flags;
  ForeignFlag::Matters matters;
  const char* harmless;  ///< besides `false` and 0
  const char* instead;
};

using enum ForeignFlag::Matters;

const std::vector<RefusedGroup> kRefusedGroups{
    {{"cnnbench has no checkpoint to evaluate", "eval", ""},
     kAlways,
     "",
     "use --forward_only to time inference"},
    {{"`train` does not evaluate between steps", "",
      "eval_during_training_every_n_steps eval_during_training_every_n_epochs "
      "eval_during_training_at_specified_steps eval_during_training_at_specified_epochs "
      "stop_at_top_1_accuracy"},
     kAlways,
     "",
     "give `cnnbench run` a matrix with `target: {accuracy: ...}`"},
    {{"cnnbench has no servers or workers of TensorFlow's", "",
      "job_name ps_hosts worker_hosts controller_host task_index"},
     kAlways,
     "",
     "start all ranks with mpirun or srun, and use --variable_update=horovod"},
    {{"every step waits for all gradients", "staged_vars", "variable_consistency"},
     kOnSeveralDevices,
     "strong",
     "leave it out to time synchronous training"},
    {{"gradients are not clipped", "", "gradient_clip"},
     kAlways,
     "",
     "leave it out to time steps without that"},
    {{"the optimizer keeps its weights in fp32", "fp16_vars", ""},
     kInFp16,
     "",
     "use --use_fp16 alone to time mixed precision"},
    {{"precision is never chosen layer by layer", "auto_mixed_precision", ""},
     kAlways,
     "",
     "use --use_fp16 or --precision=bf16"},
    {{"cnnbench has no TensorRT", "", "trt_mode"},
     kAlways,
     "fp32",
     "use --forward_only with --precision"},
    {{"images are resized with a bilinear filter", "", "resize_method"},
     kWithData,
     "bilinear",
     "use --resize_method=bilinear"},
    {{"every image is read from its file", "datasets_use_caching", ""},
     kWithData,
     "",
     "copy the data to /dev/shm to time it without the disk"},
    {{"no one image is repeated", "datasets_repeat_cached_sample cache_data", ""},
     kWithData,
     "",
     "leave out --data_dir to time training without the disk"},
    {{"flags come only from the command line", "", "flagfile"},
     kAlways,
     "",
     "write $(cat FILE) in its place"}};

void add_group(const IdleGroup& group, ForeignFlag rule, std::vector<ForeignFlag>& all) {
  for (const auto& [names, form] :
       {std::pair(group.switches, kSwitch), std::pair(group.others, kValue)}) {
    for (const std::string& name : split(names, ' ')) {
      rule.option = {name, form, group.reason};
      if (!name.empty()) all.push_back(rule);
    }
  }
}

}  // namespace

bool ForeignFlag::changes_work(const std::string& value, const Cell& cell) const {
  if (parse_number(value) == 0 || std::ranges::count(harmless, fold_name(value)) > 0) return false;
  return matters == kAlways || (matters == kWithData && !cell.data.empty()) ||
         (matters == kInFp16 && cell.recipe.precision == Precision::kFp16) ||
         (matters == kOnSeveralDevices && cell.device.ranks() > 1);
}

const std::vector<ForeignFlag>& foreign_flags() {
  static const std::vector<ForeignFlag> kFlags = [] {
    std::vector<ForeignFlag> all;
    for (const IdleGroup& group : kIdleGroups) add_group(group, {}, all);
    for (const auto& [flags, matters, harmless, instead] : kRefusedGroups)
      add_group(flags, {{}, matters, {"", "false", harmless}, instead}, all);
    // The one switch that is harmless while it is on.
    add_group({"every step waits for all gradients", "cross_replica_sync", ""},
              {{}, kOnSeveralDevices, {"", "true"}, "leave it out to time synchronous training"},
              all);
    return all;
  }();
  return kFlags;
}

}  // namespace cnnbench
