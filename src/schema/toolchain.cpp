#include "schema/toolchain.hpp"

#include <nlohmann/json.hpp>

namespace cnnbench {

Json toolchain_to_json(const Toolchain& toolchain) {
  Json json{{"engine", name_of(toolchain.engine)},
            {"threads", toolchain.inherits_threads ? "inherit" : "managed"}};
  const auto add = [&](const char* key, const auto& value) {
    if (!value.empty()) json[key] = value;
  };
  add("modules", toolchain.modules);
  add("container", toolchain.container);
  if (toolchain.docker) json["container_runtime"] = "docker";
  add("conda", toolchain.conda);
  add("venv", toolchain.venv);
  for (const auto& [name, value] : toolchain.env) json["env"][name] = value;
  add("setup", toolchain.setup);
  add("worker", toolchain.worker);
  add("command", toolchain.command);
  add("pattern", toolchain.pattern);
  if (toolchain.compile) json["compile"] = true;
  return json;
}

Toolchain toolchain_from_json(const Json& json) {
  using Texts = std::vector<std::string>;
  Toolchain toolchain{.engine = parse_name<Engine>(json.at("engine").get<std::string>()),
                      .modules = json.value("modules", Texts()),
                      .container = json.value("container", ""),
                      .docker = json.contains("container_runtime"),
                      .conda = json.value("conda", ""),
                      .venv = json.value("venv", ""),
                      .setup = json.value("setup", Texts()),
                      .worker = json.value("worker", ""),
                      .command = json.value("command", ""),
                      .pattern = json.value("pattern", ""),
                      .compile = json.value("compile", false),
                      .inherits_threads = json.at("threads") == "inherit"};
  const Json env = json.value("env", Json::object());
  for (const auto& entry : env.items()) toolchain.env.emplace_back(entry.key(), entry.value());
  return toolchain;
}

}  // namespace cnnbench
