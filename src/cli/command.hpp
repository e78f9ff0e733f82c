#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace cnnbench {

constexpr int kExitOk = 0;
constexpr int kExitNotOk = 1;
constexpr int kExitBadInput = 2;

struct Option {
  enum class Form {
    kValue,  ///< the last one given counts
    kRepeated,
    kSwitch,  ///< also as `--name=false` and `--noname`
    kPositional,
    kPositionals
  };

  std::string name;
  Form form;
  std::string help;
  bool required = false;

  bool is_positional() const { return form == Form::kPositional || form == Form::kPositionals; }
};

using enum Option::Form;

/// What the user gave, by option name.
class Arguments {
 public:
  explicit Arguments(std::map<std::string, std::vector<std::string>> values)
      : values_(std::move(values)) {}

  std::vector<std::string> all(const std::string& name) const;
  std::vector<fs::path> paths(const std::string& name) const;
  std::optional<std::string> value(const std::string& name) const;
  bool on(const std::string& name) const;
  int integer(const std::string& name, int absent, int least, int most) const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::function<int(const Arguments&)> run;
  std::vector<std::string> examples = {};  ///< whole command lines, for the help
  /// For a command whose flags follow another program's rules. It gets the words after the command.
  std::function<Arguments(const std::vector<std::string>&)> parse = {};
};

/// Parses the words after the program's name, and runs the command. Bad usage is an `InputError`.
int dispatch(const std::vector<Command>& commands, std::vector<std::string> words);

struct Overrides;
/// From `--set`, `--only` and `--part`.
Overrides read_overrides(const Arguments& arguments);

Command run_command();
Command compare_command();
Command history_command();
Command score_command();
Command audit_command();
Command tune_command();
Command submit_command();
Command status_command();
Command merge_command();
Command import_command();
Command report_command();
Command dataset_command();
Command rank_command();
Command train_command();
Command verify_command();
Command models_command();
Command node_command();

}  // namespace cnnbench
