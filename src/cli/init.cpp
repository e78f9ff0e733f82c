#include <fcntl.h>
#include <unistd.h>

#include <iostream>

#include "base/process.hpp"
#include "base/variables.hpp"
#include "cli/command.hpp"
#include "run/init/first_matrix.hpp"
#include "run/slurm/allocation.hpp"

namespace cnnbench {
namespace {

/// Before the survey, which may take a minute.
void require_writable(const fs::path& file, bool replaces) {
  const fs::file_status old = fs::symlink_status(file);
  if (fs::exists(old) && !fs::is_regular_file(old))
    throw InputError("{} is not a regular file; name another, as in `cnnbench init my.yaml`",
                     file.string());
  if (fs::exists(old) && !replaces)
    throw InputError("{} exists already; name another file, or add --force to replace it",
                     file.string());
  if (!file.has_filename() || ::access(fs::absolute(file).parent_path().c_str(), W_OK) != 0)
    throw InputError("cannot write {}: its folder is absent or not yours", quote(file.string()));
}

std::vector<std::string> named_module_trees(const Arguments& arguments) {
  std::vector<std::string> trees;
  for (const std::string& text : arguments.all("modulepath")) {
    if (!fs::is_directory(trees.emplace_back(expand_path(text))))
      throw InputError("--modulepath {} is not a folder", quote(text));
  }
  return trees;
}

int init(const Arguments& arguments) {
  if (arguments.value("FILE") && arguments.value("out"))
    throw InputError("give either FILE or --out");
  const std::string file =
      arguments.value("FILE").value_or(arguments.value("out").value_or("matrix.yaml"));
  if (file != "-") require_writable(file, arguments.on("force"));
  const std::vector<std::string> trees = named_module_trees(arguments);
  slurm::enter_allocation();
  catch_stop_signals();
  const Survey survey =
      survey_site(trees, [](const std::string& line) { std::cerr << line << '\n'; });
  throw_if_stopped();
  for (const std::string& note : survey.notes) std::cerr << note << '\n';
  if (file == "-") {
    std::cout << first_matrix(survey, "matrix.yaml");
    return kExitOk;
  }
  if (arguments.on("force")) {
    write_file(file, first_matrix(survey, file));
  } else {
    File(file, O_WRONLY | O_CREAT | O_EXCL).write(first_matrix(survey, file));
  }
  for (const ToolchainOffer& offer : survey.offers) {
    if (!offer.failure.empty())
      std::cerr << fmt::format("{} did not work here, and the matrix says why\n",
                               offer.toolchain.modules.back());
  }
  std::cerr << fmt::format("Wrote {}. Read its comments, and then start it with: {}\n", file,
                           command_to_start(survey, file));
  return kExitOk;
}

}  // namespace

Command init_command() {
  return {"init",
          "Write a first matrix for this machine or cluster, and its modules",
          {{"FILE", kPositional, "A new file, or - for standard output (default: matrix.yaml)"},
           flag_with("out", "FILE", "The same as FILE"),
           {"force", kSwitch, "Replace the file if it exists"},
           flag_with("modulepath", "DIR", "Also look for modules in this tree", kRepeated)},
          init,
          {"cnnbench init", "cnnbench init mine.yaml --modulepath ~/easybuild/modules/all"}};
}

}  // namespace cnnbench
