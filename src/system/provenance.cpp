#include "system/provenance.hpp"

#include <algorithm>

#include "base/process.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "system/arm_names.hpp"
#include "system/limits.hpp"

namespace cnnbench {
namespace {

constexpr std::array kLibraryPrefixes{
    "libdnnl",  "libmkl",    "libopenblas", "libblis",     "libgomp",     "libomp",
    "libiomp",  "libtbb",    "libjemalloc", "libtcmalloc", "libmimalloc", "libmpi",
    "libcudnn", "libcublas", "libnccl",     "libMIOpen",   "librocblas",  "libhipblas",
    "librccl",  "libamdhip", "libccl",      "libsycl",     "libze_"};

constexpr std::array kVariablePrefixes{"OMP_",    "GOMP_", "KMP_",   "ONEDNN_", "DNNL_",    "MKL_",
                                       "MALLOC_", "NCCL_", "CUDNN_", "MIOPEN_", "PYTORCH_", "HIP_",
                                       "HSA_",    "RCCL_", "ZE_",    "CCL_"};
constexpr std::array kVariables{"LD_PRELOAD",
                                "LOADEDMODULES",
                                "CONDA_PREFIX",
                                "VIRTUAL_ENV",
                                "CUDA_VISIBLE_DEVICES",
                                "NVIDIA_TF32_OVERRIDE",
                                "OPENBLAS_NUM_THREADS",
                                "ATEN_CPU_CAPABILITY",
                                "THP_MEM_ALLOC_ENABLE",
                                "TF_ENABLE_ONEDNN_OPTS",
                                "XLA_FLAGS",
                                "TF_NUM_INTRAOP_THREADS",
                                "TF_NUM_INTEROP_THREADS",
                                "ROCR_VISIBLE_DEVICES",
                                "APPTAINER_CONTAINER"};

bool starts_with_any(std::string_view text, const auto& prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](const char* prefix) { return text.starts_with(prefix); });
}

std::optional<std::string> cpu_field(const std::string& cpuinfo, std::string_view name) {
  for (const std::string& line : split(cpuinfo.substr(0, cpuinfo.find("\n\n")), '\n')) {
    const std::size_t colon = line.find(':');
    if (colon != std::string::npos && trim(line.substr(0, colon)) == name) {
      return std::string(trim(line.substr(colon + 1)));
    }
  }
  return std::nullopt;
}

std::optional<std::string> best_instruction_set(const std::optional<std::string>& flags) {
  const auto present = split(flags.value_or(""), ' ');
  for (const auto& [flag, name] : {std::pair{"amx_bf16", "AMX"},
                                   {"avx512_bf16", "AVX-512 bf16"},
                                   {"avx512bw", "AVX-512"},
                                   {"avx2", "AVX2"},
                                   {"avx", "AVX"},
                                   {"sse4_1", "SSE4.1"},
                                   {"sve2", "SVE2"},
                                   {"sve", "SVE"},
                                   {"asimd", "NEON"}}) {
    if (std::ranges::count(present, flag) > 0) return name;
  }
  return std::nullopt;
}

std::set<std::string> conda_packages(const fs::path& prefix) {
  std::set<std::string> packages;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(prefix / "conda-meta", absent)) {
    if (entry.path().extension() == ".json") packages.insert(entry.path().stem());
  }
  return packages;
}

/// The choice in force in a list such as `always [madvise] never`.
std::optional<std::string> selected(const std::optional<std::string>& choices) {
  const auto parts = split(choices.value_or(""), '[');
  return parts.size() > 1 ? std::optional(split(parts[1], ']')[0]) : std::nullopt;
}

/// What follows `name` on its line of a file such as /etc/os-release.
std::optional<std::string> after_name(const fs::path& file, std::string_view name) {
  for (const std::string& line : split(system_text(file), '\n')) {
    if (line.starts_with(name))
      return replace_all(std::string(trim(line.substr(name.size()))), "\"", "");
  }
  return std::nullopt;
}

/// Of the whole node, whatever share of it the job has.
void add_size(const fs::path& root, Facts& host) {
  std::set<std::string> sockets;
  std::multiset<std::string> cores;
  for (const fs::path& cpu : system_entries(root / "sys/devices/system/cpu", "cpu")) {
    const auto siblings = read_system_file(cpu / "topology/thread_siblings_list");
    if (!siblings) continue;
    cores.insert(*siblings);
    sockets.insert(system_text(cpu / "topology/physical_package_id"));
  }
  if (!cores.empty()) {
    host.update({{"sockets", sockets.size()},
                 {"cores", std::set(cores.begin(), cores.end()).size()},
                 {"hardware_threads", cores.size()}});
  }
  if (const auto kibibytes = field_in(root / "proc/meminfo", "MemTotal:"))
    host.set("memory_gib", std::lround(*kibibytes / kMebibyte));
}

}  // namespace

Facts describe_host(const fs::path& root) {
  Facts host{{"name", host_name()}};
  const auto add = [&](const char* key, const std::optional<std::string>& value) {
    if (value) host.set(key, *value);
  };
  const std::string cpuinfo = system_text(root / "proc/cpuinfo");
  const fs::path frequency = root / "sys/devices/system/cpu/cpu0/cpufreq";
  const auto implementer = cpu_field(cpuinfo, "CPU implementer");
  add("cpu", implementer ? arm_cpu_name(*implementer, cpu_field(cpuinfo, "CPU part").value_or(""))
                         : cpu_field(cpuinfo, "model name"));
  add("cpu_family", cpu_field(cpuinfo, "cpu family"));
  add("cpu_model", cpu_field(cpuinfo, "model"));
  add("instruction_set",
      best_instruction_set(cpu_field(cpuinfo, implementer ? "Features" : "flags")));
  add("microcode", cpu_field(cpuinfo, "microcode"));
  add("clock_mhz", cpu_field(cpuinfo, "cpu MHz"));
  add("governor", read_system_file(frequency / "scaling_governor"));
  add("clock_limit_khz", read_system_file(frequency / "scaling_max_freq"));
  add("kernel", read_system_file(root / "proc/sys/kernel/osrelease"));
  add("huge_pages",
      selected(read_system_file(root / "sys/kernel/mm/transparent_hugepage/enabled")));
  add("numa_balancing", read_system_file(root / "proc/sys/kernel/numa_balancing"));
  add("boost", read_system_file(root / "sys/devices/system/cpu/cpufreq/boost"));
  add("no_turbo", read_system_file(root / "sys/devices/system/cpu/intel_pstate/no_turbo"));
  add("os", after_name(root / "etc/os-release", "PRETTY_NAME="));
  add("bios", read_system_file(root / "sys/class/dmi/id/bios_version"));
  add("bios_date", read_system_file(root / "sys/class/dmi/id/bios_date"));
  add("nvidia_driver", read_system_file(root / "sys/module/nvidia/version"));
  add("amdgpu_driver", read_system_file(root / "sys/module/amdgpu/version"));
  add_size(root, host);
  add("slurm_partition", environment_variable("SLURM_JOB_PARTITION"));
  add("slurm_job_id", environment_variable("SLURM_JOB_ID"));
  add("slurm_node", environment_variable("SLURMD_NODENAME"));
  // As in `core.leaf3.n17` and `switch.switch.node`. A level that a node lacks has no name.
  const auto names = split(environment_variable("SLURM_TOPOLOGY_ADDR").value_or(""), '.');
  const auto kinds = split(environment_variable("SLURM_TOPOLOGY_ADDR_PATTERN").value_or(""), '.');
  std::vector<std::string> switches;
  for (std::size_t i = 0; i + 1 < std::min(names.size(), kinds.size()); ++i) {
    if (!names[i].empty()) switches.push_back(names[i]);
  }
  if (!switches.empty()) host.set("switches", switches);
  return host;
}

std::optional<std::map<std::string, std::string>> read_environment(pid_t pid,
                                                                   const fs::path& root) {
  const auto text = read_system_file(root / fmt::format("proc/{}/environ", pid));
  if (!text) return std::nullopt;
  std::map<std::string, std::string> variables;
  for (const std::string& entry : split(*text, '\0')) {
    const std::string name = entry.substr(0, entry.find('='));
    variables[name] = entry.substr(std::min(entry.size(), name.size() + 1));
  }
  return variables;
}

std::set<std::string> mapped_files(pid_t pid, const fs::path& root) {
  std::set<std::string> files;
  for (const std::string& line :
       split(system_text(root / fmt::format("proc/{}/maps", pid)), '\n')) {
    if (const std::size_t start = line.find('/'); start != std::string::npos)
      files.insert(line.substr(start));
  }
  return files;
}

Facts describe_process(pid_t pid, const fs::path& root) {
  std::set<std::string> libraries = mapped_files(pid, root);
  std::erase_if(libraries, [](const std::string& path) {
    return !starts_with_any(fs::path(path).filename().string(), kLibraryPrefixes);
  });
  auto variables = read_environment(pid, root).value_or(std::map<std::string, std::string>{});
  std::erase_if(variables, [](const auto& entry) {
    return !starts_with_any(entry.first, kVariablePrefixes) &&
           std::ranges::count(kVariables, entry.first) == 0;
  });
  Json shown = variables;
  Secrets().hide_in(shown);
  Facts process{{"libraries", libraries}, {"variables", shown}};
  if (variables.contains("CONDA_PREFIX"))
    process.set("conda_packages", conda_packages(variables["CONDA_PREFIX"]));
  return process;
}

}  // namespace cnnbench
