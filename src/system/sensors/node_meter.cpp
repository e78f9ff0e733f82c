#include "system/sensors/node_meter.hpp"

#include "base/child_process.hpp"
#include "base/fold.hpp"
#include "base/process.hpp"

namespace cnnbench {
namespace {

/// A thousand nodes then ask Slurm's controller 17 times a second.
constexpr double kSecondsBetweenQuestions = 60;

// A longer wait would pass for a suspended job.
std::string ask_scontrol(std::vector<std::string> words) {
  words.insert(words.begin(), {"timeout", "1", "scontrol", "show"});
  try {
    const Captured answer = capture(words);
    return answer.status == 0 ? answer.output : "";
  } catch (const Error&) {
    return "";  // the job is being stopped, which the supervisor sees too
  }
}

std::map<std::string, std::string> settings_in(const std::string& text, char separator) {
  std::map<std::string, std::string> settings;
  for (const std::string& entry : split(text, separator))
    settings.emplace(trim(split(entry, '=').front()), trim(split(entry, '=').back()));
  return settings;
}

}  // namespace

NodeMeter::NodeMeter(const fs::path& root)
    : cray_file_(root / "sys/cray/pm_counters/energy"),
      packages_(root, "package"),
      memory_(root, "dram") {
  // ACPI's meter keeps its files with its device. Several of them each cover only a part.
  std::vector<fs::path> meters;
  for (const fs::path& chip : system_entries(root / "sys/class/hwmon")) {
    for (const fs::path& folder : {chip, chip / "device"}) {
      if (system_text(folder / "name") == "power_meter" && fs::exists(folder / "power1_average"))
        meters.push_back(folder / "power1_average");
    }
  }
  if (meters.size() == 1) acpi_file_ = meters[0];
}

void NodeMeter::sample(double now) {
  if (!start_) {
    start_ = now;
    // These two give means over the recent past, which at first is the start-up.
    next_acpi_ = now + kLeastSecondsOfPower;
    next_slurm_ = now + kSecondsBetweenQuestions;
  }
  cray_.note(now, parse_number(split(system_text(cray_file_), ' ')[0]));  // as in `4711 J 1699 us`
  packages_.sample(now);
  memory_.sample(now);
  if (!acpi_file_.empty() && now >= next_acpi_) {
    next_acpi_ = now + 1;
    // The largest value of 32 bits, in milliwatts, stands for unknown.
    if (const auto microwatts = system_number(acpi_file_); microwatts > 0 && microwatts < 1e12)
      acpi_watts_.push_back(*microwatts / 1e6);
  }
  if (now >= next_slurm_ && !cray_.watts(0) && acpi_watts_.empty()) ask_slurm(now);
}

void NodeMeter::ask_slurm(double now) {
  next_slurm_ = INFINITY;
  const auto node = environment_variable("SLURMD_NODENAME");
  if (!node) return;
  if (slurm_config_.empty()) slurm_config_ = settings_in(ask_scontrol({"config"}), '\n');
  const std::string plugin = split(slurm_config_["AcctGatherEnergyType"], '/').back();
  const double interval =
      parse_number(split(slurm_config_["AcctGatherNodeFreq"], ' ')[0]).value_or(0);
  const bool adds = plugin == "ipmi" || plugin == "xcc" || plugin == "pm_counters" ||
                    plugin == "ibmaem" || (plugin == "rapl" && !packages_.watts(0));
  if (!adds || interval <= 0) return;
  next_slurm_ = now + std::max(kSecondsBetweenQuestions, interval);
  if (now - *start_ < 2 * interval) return;  // its figure may still be of the time before the steps
  const auto watts =
      parse_number(settings_in(ask_scontrol({"--oneliner", "node", *node}), ' ')["CurrentWatts"]);
  if (watts > 0) slurm_watts_.push_back(*watts);
}

std::optional<NodePower> NodeMeter::power() const {
  if (const auto watts = cray_.watts(kLeastSecondsOfPower); watts > 0)
    return {{*watts, "Cray's pm_counters", true, true}};
  if (!acpi_watts_.empty()) return {{mean(acpi_watts_), "hwmon's power_meter", true, true}};
  if (!slurm_watts_.empty()) {
    const std::string plugin = slurm_config_.at("AcctGatherEnergyType");
    const bool whole = !plugin.ends_with("rapl");
    return {{mean(slurm_watts_), "Slurm's " + plugin, whole, whole}};
  }
  const auto packages = packages_.watts(kLeastSecondsOfPower);
  const auto memory = memory_.watts(kLeastSecondsOfPower);
  if (packages > 0) return {{*packages + memory.value_or(0), "RAPL", false, memory > 0}};
  return {};
}

}  // namespace cnnbench
