#include "schema/toolchain.hpp"

namespace cnnbench {

Json toolchain_to_json(const Toolchain& toolchain) {
  Json json{{"engine", name_of(toolchain.engine)},
            {"threads", toolchain.inherits_threads ? "inherit" : "managed"}};
  const auto add = [&](const char* key, const auto& value) {
    if (!value.empty()) json[key] = value;
  };
  add("modulepath", toolchain.modulepath);
  add("modules", toolchain.modules);
  add("container", toolchain.container);
  if (toolchain.container_runtime != ContainerRuntime::kApptainer)
    json["container_runtime"] = name_of(toolchain.container_runtime);
  add("conda", toolchain.conda);
  add("venv", toolchain.venv);
  for (const auto& [name, value] : toolchain.env) json["env"][name] = value;
  add("setup", toolchain.setup);
  add("mpi", toolchain.mpi);
  add("worker", toolchain.worker);
  add("command", toolchain.command);
  add("pattern", toolchain.pattern);
  if (toolchain.compile) json["compile"] = true;
  return json;
}

}  // namespace cnnbench
