#include "run/campaign/claim.hpp"

#include <unistd.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/process.hpp"
#include "base/process_tree.hpp"
#include "base/units.hpp"

namespace cnnbench {
namespace {

constexpr double kRenewalSeconds = 20;
constexpr double kStaleSeconds = 300;

Json describe_self() {
  return {{"host", host_name()},
          {"pid", ::getpid()},
          {"birth", read_stat(::getpid()).value_or(ProcessStat{}).birth},
          {"job", environment_variable("SLURM_JOB_ID").value_or("")},
          {"restarts", environment_variable("SLURM_RESTART_COUNT").value_or("")}};
}

void require_gone(const fs::path& file, const fs::path& folder) {
  const Json owner = Json::parse(system_text(file), nullptr, false);
  if (!owner.is_object()) return;
  const Json self = describe_self();
  const std::string host = owner.value("host", "");
  const pid_t pid = owner.value("pid", 0);
  const double age =
      std::chrono::duration<double>(fs::file_time_type::clock::now() - fs::last_write_time(file))
          .count();
  const bool requeued = environment_variable("SLURM_JOB_ID") &&
                        self["job"] == owner.value("job", "") &&
                        self["restarts"] != owner.value("restarts", "");
  const auto process = read_stat(pid);
  const bool lives = self["host"] == host
                         ? process && process->state != 'Z' &&
                               process->birth == owner.value("birth", std::int64_t{0})
                         : age < kStaleSeconds && !requeued;
  if (lives) {
    throw InputError("{} is in use by process {} on {}{}", folder.string(), pid, host,
                     self["host"] == host ? ""
                                          : fmt::format("; if that is gone, its claim lapses in {}",
                                                        format_duration(kStaleSeconds - age)));
  }
  std::cerr << fmt::format("Taking over the stale claim of process {} on {}\n", pid, host);
}

}  // namespace

Claim::Claim(const fs::path& folder) : claims_(folder / "claims"), renewed_(monotonic_seconds()) {
  fs::create_directories(claims_);
  const std::vector<pid_t> numbers = list_ids(claims_);
  if (!numbers.empty())
    require_gone(claims_ / std::to_string(numbers.back()) / "owner.json", folder);
  number_ = numbers.empty() ? 1 : numbers.back() + 1;
  const fs::path draft = claims_ / fmt::format("draft-{}-{}", host_name(), ::getpid());
  fs::create_directory(draft);
  write_file(draft / "owner.json", json_line(describe_self()));
  std::error_code taken;
  fs::rename(draft, claims_ / std::to_string(number_), taken);
  if (taken) {
    fs::remove_all(draft, taken);
    throw InputError("{} is in use by a run that has just started", folder.string());
  }
}

Claim::~Claim() {
  std::error_code ignored;
  if (!fs::exists(claims_ / std::to_string(number_ + 1), ignored)) fs::remove_all(claims_, ignored);
}

void Claim::renew() {
  if (monotonic_seconds() - renewed_ < kRenewalSeconds) return;
  renewed_ = monotonic_seconds();
  std::error_code ignored;
  fs::last_write_time(claims_ / std::to_string(number_) / "owner.json",
                      fs::file_time_type::clock::now(), ignored);
}

void Claim::check() const {
  if (fs::exists(claims_ / std::to_string(number_ + 1)) ||
      !fs::exists(claims_ / std::to_string(number_))) {
    throw Error("another run has taken over {}", claims_.parent_path().string());
  }
}

}  // namespace cnnbench
