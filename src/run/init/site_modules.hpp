#pragma once

#include "schema/toolchain.hpp"

// The few of a site's modules that provide an engine.
namespace cnnbench {

struct EngineModule {
  Engine engine;
  std::string name;
  std::string version;
  bool for_gpus = false;             ///< by its name
  bool is_private = false;           ///< in a tree that a job would not search by itself
  std::vector<std::string> needs{};  ///< the modules that reveal it, in a hierarchy
};

struct SiteModules {
  /// For each engine, the newest builds for CPUs and for GPUs, with private ones first.
  std::vector<EngineModule> offered{};
  std::vector<std::string> private_trees{};
  std::vector<std::string> notes{};  ///< on what is left out, and why
};

/// Searches `trees`, EasyBuild's tree and `MODULEPATH`, as a toolchain would after its purge.
SiteModules find_site_modules(std::vector<std::string> trees);

}  // namespace cnnbench
