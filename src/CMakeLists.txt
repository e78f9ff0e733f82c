add_folder(base
  SOURCES child_process.cpp dates.cpp files.cpp json.cpp lines.cpp process.cpp process_tree.cpp
          secrets.cpp text.cpp units.cpp version.cpp
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json)
set(build "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_BUILD_TYPE} ${CMAKE_CXX_FLAGS}")
set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS
  "CNNBENCH_VERSION=\"${PROJECT_VERSION}\";CNNBENCH_BUILD=\"${build}\"" SKIP_UNITY_BUILD_INCLUSION ON)
add_folder(graph WITH base USES base
  SOURCES builder.cpp graph.cpp graph_json.cpp parameters.cpp)
add_folder(schema WITH base USES base graph
  SOURCES deviation.cpp events.cpp facts.cpp fields.cpp identity.cpp job.cpp result.cpp settings.cpp toolchain.cpp trace.cpp values.cpp)
add_folder(models WITH base USES base graph
  SOURCES catalogue.cpp densenet.cpp efficient.cpp googlenet.cpp inception.cpp resnet.cpp sequential.cpp)
add_folder(data HOT USES base graph
  SOURCES synthetic.cpp)
add_folder(input HOT USES base data
  SOURCES byte_reader.cpp dataset.cpp generator.cpp picture.cpp pipeline.cpp tfrecord.cpp transform.cpp
          webdataset.cpp
  PUBLIC Threads::Threads
  PRIVATE JPEG::JPEG PNG::PNG)
add_folder(plan WITH base USES base graph schema
  SOURCES backward.cpp cost.cpp forward.cpp memory.cpp plan.cpp replay.cpp schedule.cpp)
add_folder(comm WITH base USES base
  SOURCES exchange.cpp)
add_folder(backend USES base data plan
  SOURCES dropout.cpp session.cpp)
add_folder(backend/reference HOT USES base plan backend
  SOURCES elementwise.cpp modern.cpp norm.cpp product.cpp reference.cpp update.cpp windows.cpp
  PRIVATE OpenMP::OpenMP_CXX)
add_folder(backend/cpu HOT USES base graph plan comm backend
  SOURCES arena.cpp ceilings.cpp cpu_session.cpp isa.cpp layout.cpp selection.cpp storage.cpp team.cpp
          transfer.cpp
          direct/convolution.cpp direct/strips.cpp direct/walk.cpp direct/weight_gradient.cpp
          kernels/channel_copy.cpp kernels/channel_work.cpp kernels/elementwise.cpp
          kernels/depthwise.cpp kernels/layer_norm.cpp kernels/loss.cpp kernels/norm.cpp
          kernels/pooling.cpp kernels/scaling.cpp
          onednn/adapter_v${DNNL_MAJOR}.cpp onednn/formats.cpp onednn/linear.cpp
          simd/channels.cpp simd/peaks.cpp simd/pooling.cpp simd/product.cpp
          simd/depthwise.cpp simd/update.cpp
          tiled/dense.cpp tiled/division.cpp tiled/packing.cpp tiled/transforms.cpp tiled/winograd.cpp
  PUBLIC DNNL OpenMP::OpenMP_CXX Threads::Threads
  PRIVATE hwy::hwy)
# No SSSE3, which oneDNN does not run on, and no SVE: our kernels need vectors of a known size.
target_compile_definitions(cnnbench_backend_cpu PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")

set(vector_code direct/strips.cpp simd/channels.cpp simd/depthwise.cpp simd/peaks.cpp simd/pooling.cpp
                simd/product.cpp simd/update.cpp tiled/packing.cpp tiled/transforms.cpp)
list(TRANSFORM vector_code PREPEND backend/cpu/)
if(CNNBENCH_SANITIZE)
  # Otherwise their sums leave the registers, and they run 20 times as long.
  set_source_files_properties(${vector_code} PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=undefined")
endif()
# These are compiled alone. Highway's include themselves, the tests intercept the calls into the
# last two, and the rest share names.
set_source_files_properties(${vector_code} backend/cuda/runtime.cpp
  models/densenet.cpp models/googlenet.cpp models/resnet.cpp worker/main.cpp
  backend/cpu/selection.cpp backend/cuda/actions/actions.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(CNNBENCH_HAS_CUDA)
  # Apart, since nvcc takes neither the host's options nor fmt.
  add_library(cnnbench_kernels OBJECT backend/cuda/kernels/launch.cu)
  target_include_directories(cnnbench_kernels PRIVATE .)
  target_compile_options(cnnbench_kernels PRIVATE --expt-relaxed-constexpr
                         $<$<BOOL:${CNNBENCH_WERROR}>:--Werror=all-warnings>)
  add_folder(backend/cuda HOT USES base graph plan backend
    SOURCES ceilings.cpp device.cpp exchange.cpp gpu_session.cpp guest.cpp intake.cpp queue.cpp
            ranks.cpp runtime.cpp storage.cpp transfer.cpp tuner.cpp
            actions/actions.cpp actions/linear.cpp actions/norm.cpp actions/pooling.cpp
            actions/scaling.cpp
            cudnn/descriptor.cpp cudnn/engines.cpp cudnn/fusion.cpp cudnn/fusions.cpp
    PUBLIC CUDNN NCCL CUDA::cublas CUDA::cudart
    PRIVATE cnnbench_kernels)
  target_compile_options(cnnbench_backend_cuda PUBLIC -Wno-unknown-pragmas
                         PRIVATE ${CNNBENCH_COLD})
endif()

add_folder(machine WITH base USES base schema
  SOURCES limits.cpp nvml.cpp placement.cpp provenance.cpp topology.cpp topology_xml.cpp
  PRIVATE HWLOC ${CMAKE_DL_LIBS})
add_folder(measure WITH base USES base
  SOURCES endurance.cpp ratio.cpp statistics.cpp stopping.cpp)
add_folder(worker USES base graph input plan backend/reference backend/cpu machine schema
  SOURCES barrier_meter.cpp benchmark.cpp cpu_trainer.cpp description.cpp feed.cpp input_trainer.cpp
          main.cpp replay.cpp tasks.cpp trace_check.cpp tracing.cpp)
if(CNNBENCH_HAS_CUDA)
  add_folder(worker/gpu USES backend/cuda worker
    SOURCES cpu_share.cpp replicas.cpp shared_files.cpp)
endif()

add_folder(config USES base graph plan models machine schema
  SOURCES command_line.cpp devices.cpp filter.cpp keys.cpp matrix.cpp network.cpp site.cpp
          toolchains.cpp yaml.cpp yaml_parser.cpp
  PRIVATE yaml-cpp::yaml-cpp)
add_folder(audit WITH config USES base schema machine
  SOURCES auditor.cpp findings.cpp fixes.cpp gpu_use.cpp report.cpp system.cpp threads.cpp)
add_folder(logs WITH config USES base schema
  SOURCES tf_lines.cpp tf_log.cpp)
add_folder(launch WITH config USES base graph models machine schema measure config audit logs
  SOURCES command_judge.cpp cpu_sensors.cpp ending.cpp gpu_monitor.cpp judge.cpp launch.cpp ranks.cpp
          script.cpp shell.cpp supervisor.cpp workload_findings.cpp)
add_folder(report USES base schema measure
  SOURCES lost.cpp merge.cpp result_file.cpp results.cpp sheet.cpp tables.cpp
  PRIVATE fccp)
add_folder(compare WITH report USES base measure report
  SOURCES differences.cpp output.cpp pairs.cpp)
add_folder(import WITH report USES base models logs report
  SOURCES grid.cpp headings.cpp import.cpp layout.cpp table.cpp units.cpp
  PRIVATE fccp)
add_folder(site WITH report USES base config report compare import
  SOURCES anonymize.cpp charts.cpp html.cpp page.cpp site.cpp summary.cpp svg.cpp wiki.cpp)
add_folder(cluster USES base measure config report
  SOURCES acceptance.cpp jobs.cpp slurm.cpp submission.cpp)
add_folder(verify WITH cluster USES base graph plan schema measure
  SOURCES agreement.cpp expected.cpp tensors.cpp
  PRIVATE fccp)
add_folder(driver WITH cluster USES base graph models schema measure config launch report verify
  SOURCES batch_search.cpp campaign.cpp ceilings.cpp claim.cpp preflight.cpp progress.cpp result.cpp
          result_folder.cpp resume.cpp toolchain_audit.cpp tuning.cpp verification.cpp)
add_folder(cli WITH cluster USES input config launch report compare import site cluster driver
  SOURCES audit.cpp command.cpp compare.cpp dataset.cpp folders.cpp models.cpp node.cpp
          profile_output.cpp rank.cpp run.cpp submit.cpp train.cpp train_output.cpp tune.cpp verify.cpp
  PRIVATE CLI11::CLI11)

add_executable(cnnbench cli/main.cpp)
target_link_libraries(cnnbench PRIVATE cnnbench_cli)
# MPI and CUDA each have a worker of their own, so that a missing library stops no plain cell.
add_executable(cnnbench-worker comm/alone.cpp worker/no_gpu.cpp)
target_link_libraries(cnnbench-worker PRIVATE cnnbench_worker)
if(MPI_C_FOUND)
  add_executable(cnnbench-worker-mpi comm/mpi.cpp worker/no_gpu.cpp)
  target_compile_definitions(cnnbench-worker-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(cnnbench-worker-mpi PRIVATE cnnbench_worker MPI::MPI_C)
endif()
if(CNNBENCH_HAS_CUDA)
  add_executable(cnnbench-worker-cuda comm/alone.cpp worker/gpu/gpu_trainer.cpp)
  target_compile_options(cnnbench-worker-cuda PRIVATE ${CNNBENCH_COLD})
  target_link_libraries(cnnbench-worker-cuda PRIVATE cnnbench_worker_gpu)
endif()
