#include "run/init/site_modules.hpp"

#include <cstring>
#include <ranges>
#include <regex>
#include <set>

#include "base/child_process.hpp"
#include "base/fold.hpp"
#include "base/process.hpp"
#include "run/matrix/toolchains.hpp"

namespace cnnbench {
namespace {

constexpr int kModuleSeconds = 30;

/// Runs bash with the functions that set a toolchain up.
Captured run_with_modules(const std::string& script) {
  return capture({"timeout", std::to_string(kModuleSeconds), "env", "LMOD_LANG=en",
                  "LMOD_PAGER=none", "bash", "-c", R"(source "$0"; define_module; )" + script,
                  install_prefix() / "share/cnnbench/toolchain.bash"});
}

/// The trimmed lines that `module` prints. Its failure is an `Error`.
std::vector<std::string> ask_module(const std::vector<std::string>& trees,
                                    const std::string& words) {
  std::string script = "require_module; purge_modules &> /dev/null; ";
  for (const std::string& tree : trees | std::views::reverse)
    script += "use_module_tree " + shell_quote(tree) + "; ";
  const auto [status, output] = run_with_modules(script + "module " + words);
  if (status == 124) throw Error("`module {}` took over {} seconds", words, kModuleSeconds);
  if (status != 0)
    throw Error("{}", replace_all(output.substr(0, output.find('\n')), "error: ", ""));
  return each(split(output, '\n'), [](const std::string& line) { return std::string(trim(line)); });
}

/// A job starts from the login environment. Naming the site's own trees would do harm, since they
/// often differ by the node's CPU.
std::set<fs::path> trees_at_login() {
  std::vector<std::string> command{"timeout", std::to_string(kModuleSeconds), "env", "-i",
                                   "PATH=/usr/bin:/bin"};
  for (const char* name : {"HOME", "USER", "LOGNAME"})
    command.push_back(fmt::format("{}={}", name, environment_variable(name).value_or("")));
  command.insert(command.end(), {"bash", "-lc", R"(echo; echo "trees=$MODULEPATH")"});
  for (const std::string& line : split(capture(command).output, '\n')) {
    if (!line.starts_with("trees=")) continue;
    std::set<fs::path> trees;
    std::error_code absent;
    for (const std::string& tree : split(line.substr(std::strlen("trees=")), ':'))
      trees.insert(fs::canonical(tree, absent));
    return trees;
  }
  throw Error("a login shell did not say its MODULEPATH");
}

std::optional<fs::path> easybuild_tree() {
  const fs::path home = environment_variable("HOME").value_or("/");
  const fs::path prefix =
      environment_variable("EASYBUILD_INSTALLPATH")
          .value_or(environment_variable("EASYBUILD_PREFIX").value_or(home / ".local/easybuild"));
  std::error_code absent;
  const fs::path tree = fs::canonical(prefix / "modules/all", absent);
  return absent ? std::nullopt : std::optional(tree);
}

/// From a line of a terse listing, such as `ai/PyTorch/2.1.2-foss-2023a(default)`. It passes over
/// the likes of PyTorch-Lightning.
std::optional<EngineModule> engine_module_in(const std::string& line) {
  static const std::regex kName(
      R"((?:[^/]+/)*?(?:py-|python-)?(?:(pytorch|torch)|(tensorflow)|(jax)|(cnnbench)))"
      R"((?:[-_](?:cpu|gpu|cuda|rocm))?(?:(?:/|-(?=\d))(.+))?)",
      std::regex::icase);
  static const std::regex kForGpus("gpu|cuda|rocm|cu1\\d", std::regex::icase);
  constexpr std::array kEngines{Engine::kPyTorch, Engine::kTensorFlow, Engine::kJax,
                                Engine::kNative};
  constexpr std::size_t kLongestName = 200;
  const std::string name = line.substr(0, line.find_first_of(" ("));
  std::smatch match;
  if (name.size() > kLongestName || name.ends_with('/') || !is_module_name(name) ||
      !std::regex_match(name, match, kName))
    return {};
  std::size_t group = 1;
  while (!match[group].matched) ++group;
  return {{kEngines.at(group - 1), name, match.str(kEngines.size() + 1),
           std::regex_search(name, kForGpus)}};
}

/// Lmod lists several sets of modules that reveal a hidden one, of which this takes the last.
std::vector<std::string> modules_revealing(const std::vector<std::string>& trees,
                                           const std::string& name) {
  const std::vector<std::string> lines = ask_module(trees, "spider " + name);
  auto line = std::ranges::find_if(lines, [](const std::string& own) {
    return own.starts_with("You will need to load all module(s)");
  });
  line = std::find(line, lines.end(), "");
  std::vector<std::string> needs;
  for (; line != lines.end() && (!line->empty() || needs.empty()); ++line) {
    needs = split(*line, ' ');
    std::erase(needs, "");
  }
  return std::ranges::all_of(needs, is_module_name) ? needs : std::vector<std::string>{};
}

class ModuleSearch {
 public:
  explicit ModuleSearch(std::vector<std::string> trees) : trees_(std::move(trees)) {}

  SiteModules search() {
    const Captured tool = run_with_modules("module --version");
    if (tool.status == 127 && trees_.empty()) return {};
    try {
      add_visible();
      // Only Lmod has hierarchies, and its search of them may be slow.
      if (!has(Engine::kPyTorch) && tool.output.find("Lua") != std::string::npos) add_hidden();
    } catch (const Error& error) {
      site_.notes.push_back(fmt::format("The search for modules ended early: {}.", error.what()));
    }
    offer_newest();
    return site_;
  }

 private:
  bool has(Engine engine) const {
    return std::ranges::count(found_, engine, &EngineModule::engine) > 0;
  }

  bool is_new(const std::optional<EngineModule>& module) const {
    return module && std::ranges::count(found_, module->name, &EngineModule::name) == 0;
  }

  void add_visible() {
    const std::vector<std::string> lines = ask_module(trees_, "-t avail");
    const std::set<fs::path> public_trees = trees_at_login();
    bool is_private = false;
    for (const std::string& line : lines) {
      if (line.starts_with('/') && line.ends_with(':')) {
        const std::string tree = line.substr(0, line.size() - 1);
        std::error_code absent;
        is_private = !public_trees.contains(fs::canonical(tree, absent));
        if (is_private) site_.private_trees.push_back(tree);
      } else if (const auto module = engine_module_in(line); is_new(module)) {
        found_.emplace_back(*module).is_private = is_private;
      }
    }
  }

  void add_hidden() {
    for (const std::string& line : ask_module(trees_, "-t spider")) {
      if (const auto module = engine_module_in(line); is_new(module)) {
        found_.push_back(*module);
        hidden_.insert(module->name);
      }
    }
  }

  void offer_newest() {
    constexpr int kOfEachKind = 2;
    std::ranges::stable_sort(found_, [](const EngineModule& a, const EngineModule& b) {
      if (a.engine != b.engine) return a.engine < b.engine;
      if (a.is_private != b.is_private) return a.is_private;
      return ::strverscmp(a.version.c_str(), b.version.c_str()) > 0;
    });
    std::map<std::pair<Engine, bool>, int> counts;
    for (EngineModule& module : found_) {
      if (++counts[{module.engine, module.for_gpus}] <= kOfEachKind && can_be_reached(module))
        site_.offered.push_back(module);
    }
    if (const std::size_t others = found_.size() - site_.offered.size(); others > 0)
      site_.notes.push_back(
          fmt::format("Other versions of these modules, which are left out: {}.", others));
  }

  bool can_be_reached(EngineModule& module) {
    if (!hidden_.contains(module.name)) return true;
    try {
      module.needs = modules_revealing(trees_, module.name);
    } catch (const Error& error) {
      site_.notes.push_back(fmt::format("{} is left out: {}.", module.name, error.what()));
    }
    return !module.needs.empty();
  }

  std::vector<std::string> trees_;
  std::vector<EngineModule> found_;
  std::set<std::string> hidden_;
  SiteModules site_;
};

}  // namespace

SiteModules find_site_modules(std::vector<std::string> trees) {
  if (const auto tree = easybuild_tree(); tree && std::ranges::count(trees, tree->string()) == 0)
    trees.push_back(*tree);
  return ModuleSearch(trees).search();
}

}  // namespace cnnbench
