#include "run/launch/rendezvous.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "base/process.hpp"
#include "base/units.hpp"
#include "run/launch/rank_folders.hpp"

// Rank 0 names the folder in an invitation, whose own name follows from the launch. A launch that
// was killed may have left one, so a rank answers each that it reads, until a live rank 0 replies.

namespace cnnbench {
namespace {

/// In a folder that others may write to, their files must not decide what runs.
bool is_own_file(const fs::path& path) {
  struct stat about {};
  return ::lstat(path.c_str(), &about) == 0 && about.st_uid == ::geteuid();
}

}  // namespace

bool wait_until(const std::function<bool()>& condition, double seconds) {
  const double start = monotonic_seconds();
  while (!condition()) {
    const double waited = monotonic_seconds() - start;
    if (waited > seconds || stop_signal() != 0) return false;
    // Thousands of ranks may be asking one file server.
    std::this_thread::sleep_for(std::chrono::duration<double>(std::clamp(waited / 4, 0.01, 1.0)));
  }
  return true;
}

std::optional<int> wait_for_ranks(int ranks, const std::function<bool(int)>& holds,
                                  double seconds) {
  int next = 1;
  const auto holds_of_all = [&] {
    while (next < ranks && holds(next)) ++next;
    return next == ranks;
  };
  return wait_until(holds_of_all, seconds) ? std::nullopt : std::optional(next);
}

Rendezvous::Rendezvous(const OuterLaunch& launch, const fs::path& place, double patience_seconds,
                       const Json& said, const Answer& answer)
    : launch_(launch),
      invitation_(fs::absolute(place) /
                  fmt::format(".cnnbench-{}-{}", ::geteuid(), fingerprint(launch.id))),
      patience_seconds_(patience_seconds) {
  if (launch.id.empty())
    throw UnavailableError(
        "this {} does not tell its processes which launch they belong to; start them with srun",
        launch.launcher);
  launch.rank == 0 ? host(said, answer) : visit(said);
}

void Rendezvous::host(const Json& said, const Answer& answer) {
  try {
    folder_ = owned_.emplace(invitation_.parent_path()).path();
  } catch (const Error& error) {
    throw Error("{}; name another folder with --rendezvous_dir", error.what());
  }
  for (int rank = 0; rank < launch_.ranks; ++rank) fs::create_directory(rank_folder(folder_, rank));
  write_file(folder_ / "abort", "");
  write_file(invitation_, folder_.filename().string());

  const auto letter = [&](int rank) { return rank_folder(folder_, rank) / "said.json"; };
  const auto absent = wait_for_ranks(
      launch_.ranks, [&](int rank) { return exists_on_shared_disk(letter(rank)); },
      patience_seconds_);
  fs::remove(invitation_);
  if (absent) give_up_on(*absent);
  std::vector<Json> all{said};
  for (int rank = 1; rank < launch_.ranks; ++rank)
    all.push_back(Json::parse(read_file(letter(rank))));
  const std::vector<Json> answers = answer(all);
  for (int rank = 1; rank < launch_.ranks; ++rank)
    write_file(rank_folder(folder_, rank) / "answer.json", json_line(answers.at(rank)));
  answer_ = answers.at(0);
}

void Rendezvous::visit(const Json& said) {
  const auto own = [&](const char* name) { return rank_folder(folder_, launch_.rank) / name; };
  // The invitation goes before any answer is written, so an old one leads to no old answer.
  const auto has_answer = [&] {
    if (!folder_.empty() && exists_on_shared_disk(own("answer.json"))) return true;
    const bool invited = exists_on_shared_disk(invitation_) && is_own_file(invitation_);
    const std::string name = invited ? system_text(invitation_) : "";
    const fs::path named = invitation_.parent_path() / name;
    if (!name.empty() && named != folder_ && exists_on_shared_disk(named)) {
      folder_ = named;
      write_file(own("said.json"), json_line(said));
    }
    if (folder_.empty() || fs::exists(folder_)) return false;
    // A launcher ends all once one has failed, and rank 0 is about to say why.
    std::this_thread::sleep_for(std::chrono::seconds(1));
    throw Error("rank {} stops, since rank 0 has", launch_.rank);
  };
  // Rank 0 can tell who is missing, so once it is there it gives up first.
  if (!wait_until(has_answer, patience_seconds_) &&
      (folder_.empty() || !wait_until(has_answer, patience_seconds_)))
    give_up_on(0);
  answer_ = Json::parse(read_file(own("answer.json")));
}

void Rendezvous::give_up_on(int rank) const {
  throw_if_stopped();
  throw Error(
      "rank {} of {} has not come to {} in {}; all must run this command, and see that folder or "
      "one that --rendezvous_dir names",
      rank, launch_.ranks, invitation_.parent_path().string(), format_duration(patience_seconds_));
}

}  // namespace cnnbench
