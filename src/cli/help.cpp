#include "cli/help.hpp"

#include <iostream>

#include "results/folder/terminal.hpp"

namespace cnnbench {
namespace {

/// A term with its meaning beside it, or below it if the term is too long for `column`.
std::string help_entry(const std::string& term, const std::string& meaning, std::size_t column) {
  const std::string start = "  " + term;
  const std::string text = wrap_lines(std::string(column, ' ') + meaning + "\n", column);
  return start.size() + 2 > column ? start + "\n" + text : start + text.substr(start.size());
}

int show_help(const Arguments& arguments) {
  const auto name = arguments.value("COMMAND");
  std::cout << (name ? help_text(find_command(*name)) : overview_text(all_commands()));
  return kExitOk;
}

}  // namespace

std::string usage_of(const Option& option) {
  if (option.is_positional()) return option.name + (option.form == kPositionals ? "..." : "");
  if (option.form == kSwitch) return "--" + option.name;
  return fmt::format("--{} {}", option.name, option.value.empty() ? "VALUE" : option.value);
}

std::string meaning_of(const Option& option) {
  return option.help + (option.form == kRepeated ? " (repeatable)" : "");
}

std::string synopsis_of(const Command& command) {
  std::vector<std::string> words;
  if (!std::ranges::all_of(command.options, &Option::is_positional))
    words.emplace_back("[OPTIONS]");
  for (const Option& option : command.options) {
    if (option.required) words.push_back(usage_of(option));
    if (!option.required && option.is_positional()) words.push_back("[" + usage_of(option) + "]");
  }
  return join(words, " ");
}

std::string overview_text(const std::vector<Command>& commands) {
  std::string text =
      "Benchmarks the training of neural networks, on workstations and Slurm clusters.\n\n"
      "Usage: cnnbench COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Command& command : commands) text += help_entry(command.name, command.summary, 12);
  return text + R"(
To begin:
    cnnbench init               # writes matrix.yaml for this machine
    cnnbench run matrix.yaml    # or, on a cluster: cnnbench submit matrix.yaml
    cnnbench help run           # the same as: cnnbench run --help
    cnnbench --version
)";
}

std::string help_text(const Command& command) {
  constexpr std::size_t kColumn = 28;
  std::string text =
      fmt::format("{}\nUsage: cnnbench {} {}\n", wrap_lines(command.summary + ".\n", 0),
                  command.name, synopsis_of(command));
  if (!command.examples.empty()) text += "\nExamples:\n";
  for (const std::string& example : command.examples) text += "    " + example + "\n";
  std::string positionals;
  std::string flags;
  for (const Option& option : command.options)
    (option.is_positional() ? positionals : flags) +=
        help_entry(usage_of(option), meaning_of(option), kColumn);
  if (!positionals.empty()) text += "\nArguments:\n" + positionals;
  text += "\nOptions:\n" + flags + help_entry("-h, --help", "Print this help", kColumn);
  return command.remarks.empty() ? text : text + "\n" + wrap_lines(command.remarks + "\n", 0);
}

Command help_command() {
  return {"help",
          "Show a command's examples and flags, or list the commands",
          {{"COMMAND", kPositional, "The command's name"}},
          show_help,
          {"cnnbench help", "cnnbench help submit"}};
}

}  // namespace cnnbench
