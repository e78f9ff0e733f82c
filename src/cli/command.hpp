#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/names.hpp"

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
  /// What a flag takes, for the help: a word such as `FILE`, or the choices, as in `cpu|gpu`.
  std::string value = {};

  bool is_positional() const { return form == Form::kPositional || form == Form::kPositionals; }
};

using enum Option::Form;

/// A flag that takes a value. Its `help` ends with any default, as in `(default: 1)`.
inline Option flag_with(std::string name, std::string value, std::string help,
                        Option::Form form = kValue) {
  return {std::move(name), form, std::move(help), false, std::move(value)};
}

inline Option required(Option option) {
  option.required = true;
  return option;
}

template <class Enum>
std::string choices_of() {
  return join(names_of(Enum{}).all, "|");
}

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
  /// Its flags follow another program's rules, so it reads them itself, from the argument `WORDS`.
  bool reads_own_words = false;
  std::string remarks = {};  ///< a paragraph after the flags in the help
};

/// In the order of the help.
const std::vector<Command>& all_commands();
const Command& find_command(const std::string& name);

/// Reads the words after a command's name. Bad usage is an `InputError`.
Arguments parse_arguments(const Command& command, std::vector<std::string> words);

/// Runs what the words after the program's name ask for.
int dispatch(const std::vector<std::string>& words);

inline const Option kSetOption =
    flag_with("set", "KEY=VALUE", "Replace a key of the matrix", kRepeated);
inline const Option kOnlyOption =
    flag_with("only", "KEY=VALUE", "Run only the cells with this value", kRepeated);

struct Overrides;
/// From `--set`, `--only` and `--part`.
Overrides read_overrides(const Arguments& arguments);

Command help_command();
Command init_command();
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
