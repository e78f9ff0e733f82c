#include "run/matrix/toolchains.hpp"

#include <regex>

#include "base/files.hpp"
#include "run/matrix/command_line.hpp"
#include "schema/values.hpp"

namespace cnnbench {
namespace {

const std::vector<std::string> kKeys{
    "engine",  "modulepath", "modules", "container", "container_runtime", "conda",   "venv",
    "env",     "setup",      "worker",  "command",   "pattern",           "compile", "xla",
    "threads", "kernels",    "mpi"};

std::string variable_name(const std::string& name) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
      !std::ranges::all_of(name, is_word)) {
    throw InputError("{} is not a valid name for a variable", quote(name));
  }
  return name;
}

std::string module_name(const std::string& name) {
  if (!is_module_name(name)) throw InputError("{} is not the name of one module", quote(name));
  return name;
}

std::string plugin_name(const std::string& text) {
  std::string name = fold_name(text);
  if (name.empty() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
    throw InputError("mpi must be a name from `srun --mpi=list`, such as pmix, not {}",
                     quote(text));
  return name;
}

std::string rate_pattern(const std::string& text) {
  try {
    if (std::regex(text).mark_count() == 1) return text;
  } catch (const std::regex_error& error) {
    throw InputError("the pattern {} is not a regular expression: {}", quote(text), error.what());
  }
  throw InputError("the pattern {} needs one group in parentheses, round the rate", quote(text));
}

std::string some_text(const std::string& text) {
  if (trim(text).empty() || text.find('\0') != std::string::npos)
    throw InputError("{} cannot be used here", quote(text));
  return text;
}

/// An item may hold several trees, as `MODULEPATH` does. A relative one is made absolute, so that
/// the cell's script and the page's work from any folder.
std::vector<std::string> read_module_trees(const Yaml* listed) {
  std::vector<std::string> trees;
  if (listed == nullptr || (listed->type == Yaml::Type::kList && listed->items.empty()))
    return trees;
  const fs::path here = replace_all(fs::current_path(), "$", "$$");
  for (const Yaml& item : listed->list("modulepath")) {
    for (const std::string& tree : split(item.convert("modulepath", some_text), ':')) {
      // The site's trees are searched in any case.
      if (tree.empty() || tree == "$MODULEPATH" || tree == "${MODULEPATH}") continue;
      const bool expands = tree[0] == '~' || tree[0] == '$';
      trees.push_back(expands || tree[0] == '/' ? tree : (here / tree).lexically_normal().string());
    }
  }
  return trees;
}

/// A toolchain's keys, with those given for one device laid over them.
class Keys {
 public:
  Keys(const Yaml& entry, const char* device) {
    layers_.push_back(&entry);
    if (const Yaml* own = entry.find(device)) {
      own->map(device).allow_only(kKeys, "key of a toolchain");
      layers_.push_back(own);
    }
  }

  const Yaml* find(const char* key) const {
    const Yaml* own = layers_.back()->find(key);
    return own != nullptr ? own : layers_.front()->find(key);
  }

  template <class Value, class Read>
  void read(const char* key, Value& value, Read convert) const {
    if (const Yaml* found = find(key)) value = found->convert(key, convert);
  }

  template <class Read>
  void read_list(const char* key, std::vector<std::string>& values, Read convert) const {
    const Yaml* found = find(key);
    if (found == nullptr || (found->type == Yaml::Type::kList && found->items.empty())) return;
    for (const Yaml& item : found->list(key)) values.push_back(item.convert(key, convert));
  }

  void read_env(Toolchain& toolchain) const {
    for (const Yaml* layer : layers_) {
      const Yaml* env = layer->find("env");
      for (std::size_t i = 0; env != nullptr && i < env->map("env").keys.size(); ++i) {
        const std::string name = env->keys[i].convert("env", variable_name);
        std::erase_if(toolchain.env, [&](const auto& entry) { return entry.first == name; });
        toolchain.env.emplace_back(name, env->items[i].scalar(name));
      }
    }
  }

  void only_for(const char* key, Engine engine, std::initializer_list<Engine> engines) const {
    if (const Yaml* found = find(key);
        found != nullptr && std::ranges::count(engines, engine) == 0) {
      found->fail(fmt::format("{} does not apply to the engine {}", key, name_of(engine)));
    }
  }

 private:
  std::vector<const Yaml*> layers_;
};

Toolchain read_toolchain(const Keys& keys, Toolchain toolchain,
                         const std::vector<std::string>& shared_trees) {
  using enum Engine;
  keys.read("engine", toolchain.engine, parse_name<Engine>);
  keys.read_list("modules", toolchain.modules, module_name);
  keys.read("container", toolchain.container, some_text);
  keys.read("container_runtime", toolchain.container_runtime, parse_name<ContainerRuntime>);
  keys.read("conda", toolchain.conda, some_text);
  keys.read("venv", toolchain.venv, some_text);
  keys.read_env(toolchain);
  keys.read_list("setup", toolchain.setup, some_text);
  keys.read("mpi", toolchain.mpi, plugin_name);
  keys.read("worker", toolchain.worker, some_text);
  keys.read("command", toolchain.command,
            [](const auto& text) { return check_placeholders(some_text(text)); });
  keys.read("pattern", toolchain.pattern, rate_pattern);
  for (const char* key : {"compile", "xla"}) {
    keys.read(key, toolchain.compile, [&](const auto& text) { return read_boolean(key, text); });
  }
  toolchain.inherits_threads = toolchain.engine == kCommand;
  keys.read("threads", toolchain.inherits_threads, [](const auto& text) {
    return find_name("threads", text, {"managed", "inherit"}) == 1;
  });
  keys.read("kernels", toolchain.kernels, parse_name<Kernels>);
  toolchain.modulepath = read_module_trees(keys.find("modulepath"));
  // A toolchain that can load no module does not depend on the matrix's trees.
  if (!toolchain.modules.empty() || !toolchain.setup.empty() || toolchain.engine == kCommand)
    std::ranges::copy(shared_trees, std::back_inserter(toolchain.modulepath));

  keys.only_for("mpi", toolchain.engine, {kNative, kPyTorch});
  keys.only_for("worker", toolchain.engine, {kNative});
  keys.only_for("kernels", toolchain.engine, {kNative, kCommand});
  keys.only_for("command", toolchain.engine, {kCommand});
  keys.only_for("pattern", toolchain.engine, {kCommand});
  keys.only_for("compile", toolchain.engine, {kPyTorch, kTensorFlow});
  keys.only_for("xla", toolchain.engine, {kTensorFlow});
  if (const Yaml* runtime = keys.find("container_runtime");
      runtime != nullptr && toolchain.container.empty()) {
    runtime->fail("container_runtime needs a container");
  }
  return toolchain;
}

}  // namespace

// Module tools evaluate their own output, so a name could become shell syntax despite our quotes.
bool is_module_name(const std::string& name) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/._+-@:=").find(c) != std::string::npos;
  };
  return !name.empty() && name[0] != '-' && std::ranges::all_of(name, is_safe);
}

std::vector<ToolchainChoice> read_toolchains(const Yaml& matrix) {
  const std::vector<std::string> trees = read_module_trees(matrix.find("modulepath"));
  const Yaml* listed = matrix.find("toolchains");
  if (listed == nullptr) return {ToolchainChoice{}};
  if (listed->map("toolchains").keys.empty()) listed->fail("toolchains needs at least one name");
  std::vector<std::string> keys = kKeys;
  keys.insert(keys.end(), {"cpu", "gpu"});
  std::vector<ToolchainChoice> choices;
  for (int i = 0; i < std::ssize(listed->keys); ++i) {
    const Yaml& entry = listed->items[i];
    if (entry.type != Yaml::Type::kEmpty)
      entry.map("a toolchain").allow_only(keys, "key of a toolchain");
    const auto name = [](const auto& text) { return read_name("a toolchain's name", text); };
    const Toolchain named{.name = listed->keys[i].convert("toolchains", name),
                          .position = i,
                          .where = listed->keys[i].where};
    choices.push_back({read_toolchain(Keys(entry, "cpu"), named, trees),
                       read_toolchain(Keys(entry, "gpu"), named, trees)});
  }
  return choices;
}

}  // namespace cnnbench
