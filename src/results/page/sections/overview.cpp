#include <set>
#include "results/page/sections/sections.hpp"
#include "schema/fields.hpp"

namespace cnnbench::page {
namespace {

Facts host_of(const Result& result) {
  return result.runs.empty() ? Facts() : result.runs[0].provenance.host;
}

Facts engine_of(const Result& result) {
  Facts engine = result.preflight;
  if (!result.runs.empty()) engine.update(result.runs[0].provenance.engine);
  return engine;
}

Table::Field field_of(const System& system, const std::function<std::string(const Result&)>& part) {
  const std::vector<std::string> values = distinct(system.results, part);
  return {values.empty() ? "-" : listed(values, 4)};
}

std::string cores_of(const Result& result) {
  const Facts host = host_of(result);
  const std::string sockets = host.text("sockets");
  return host.text("cores") +
         (sockets.empty() || sockets == "1" ? "" : " in " + sockets + " sockets");
}

std::string dates_of(const System& system) {
  const auto days =
      distinct(system.results, [](const Result& result) { return result.date.substr(0, 10); });
  if (days.empty()) return "-";
  const auto [first, last] = std::ranges::minmax(days);
  return first == last ? first : first + " to " + last;
}

Table systems_table(const Systems& systems) {
  Table table = make_table("The systems", {"System", "Processor", "Cores in a node", "Memory",
                                           "GPU", "Measured on", "Date"});
  for (const System& system : systems) {
    table.body.push_back(
        {{system.name},
         field_of(system,
                  [](const Result& own) {
                    return own.cpu.empty() && own.device == "cpu" ? own.device_name : own.cpu;
                  }),
         field_of(system, cores_of),
         field_of(system,
                  [](const Result& own) {
                    const std::string memory = host_of(own).text("memory_gib");
                    return memory.empty() ? "" : memory + " GiB";
                  }),
         field_of(system,
                  [](const Result& own) { return own.device == "gpu" ? own.device_name : ""; }),
         field_of(system, &Result::label),
         {dates_of(system)}});
  }
  return table;
}

std::string what_it_is(const Result& result) {
  const std::string version = engine_of(result).text("version");
  const std::string name = result.engine == "native"    ? "cnnbench's own engine"
                           : result.engine == "command" ? "A script of the site's"
                           : !result.framework.empty()  ? result.framework
                                                        : words_for(result.engine);
  return name + (version.empty() ? "" : " " + version) +
         (result.toolchain_settings.find("compile") != nullptr ? ", compiled" : "");
}

std::string libraries_of(const Result& result) {
  const Facts engine = engine_of(result);
  std::vector<std::string> parts;
  for (const char* key : {"onednn", "cuda", "cudnn", "nccl", "hip", "miopen", "python"}) {
    if (!engine.text(key).empty()) parts.push_back(words_for(key) + " " + engine.text(key));
  }
  return join(parts, ", ");
}

std::string loading_of(const Result& result) {
  std::vector<std::string> parts = result.toolchain_settings.list("modules");
  for (const std::string key : {"container", "conda", "venv"}) {
    if (const std::string name = result.toolchain_settings.text(key); !name.empty())
      parts.push_back(fmt::format("{} {}", key, name));
  }
  return join(parts, ", ");
}

Table software_table(const Systems& systems) {
  Table table = make_table("The software",
                           {"Name", "System", "What it is", "Modules or environment", "Libraries"});
  for (const System& system : systems) {
    std::set<std::string> shown;
    for (const Result& result : system.results) {
      if (!result.ok() || !shown.insert(result.toolchain + "\n" + result.device).second) continue;
      Table::Row row{{result.toolchain},
                     {system.name},
                     {what_it_is(result)},
                     {loading_of(result)},
                     {libraries_of(result)}};
      for (Table::Field& field : row) {
        if (field.text.empty()) field.text = "-";
      }
      if (shown.insert(join(each(row, &Table::Field::text), "\n")).second)
        table.body.push_back(row);
    }
  }
  return table;
}

Table provenance_table(const Result& result) {
  Table table = make_table(setup_name(result), {"Fact", "Value"});
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) table.body.push_back({{capitalised(words_for(name))}, {value}});
  };
  const Facts host = host_of(result);
  const Facts engine = engine_of(result);
  add("host", result.host);
  for (const char* key : {"os", "kernel", "bios", "microcode", "governor", "hardware_threads",
                          "huge_pages", "nvidia_driver", "amdgpu_driver"})
    add(key, host.text(key));
  for (const char* key : {"instruction_set", "build", "cuda_driver", "libraries"})
    add(key, engine.text(key));
  for (const auto& [name, value] : engine.group("variables")) add(name, value_text(value));
  return table;
}

}  // namespace

void add_overview(const Systems& systems, Document& page) {
  page.add(systems_table(systems));
  page.add(software_table(systems));
}

void add_provenance(const System& system, Document& page) {
  page.add_group(Fold{"How " + system.name + " was set up"}, [&] {
    std::set<std::string> shown;
    for (const Result& result : system.results) {
      if (result.ok() && !result.runs.empty() && shown.size() < kMostCharts &&
          shown.insert(result.toolchain + "\n" + result.device).second)
        page.add(provenance_table(result));
    }
  });
}

}  // namespace cnnbench::page
