#include "protocol/run.hpp"

#include "base/units.hpp"

namespace cnnbench {

Json run_to_json(const Run& run) {
  return {{"status", name_of(run.status)},
          {"reason", run.reason},
          {"warnings", run.warnings},
          {"started", run.started},
          {"time_seconds", run.wall_seconds},
          {"peak_memory_mb", run.peak_memory_bytes / kMebibyte},
          {"cores_busy", run.cores_busy},
          {"step_seconds", run.step_seconds},
          {"losses", run.losses},
          {"seconds_by_kind", run.seconds_by_kind},
          {"provenance", {{"host", run.host}, {"engine", run.engine}}}};
}

}  // namespace cnnbench
