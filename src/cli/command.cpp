#include "cli/command.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "base/fold.hpp"
#include "base/names.hpp"
#include "base/version.hpp"
#include "cli/help.hpp"
#include "cli/man_page.hpp"
#include "schema/values.hpp"

namespace cnnbench {
namespace {

/// A flag as CLI11 knows it, whichever of `-` and `_` was typed.
std::string standard_flag(const Command& command, const std::string& word) {
  const std::size_t equals = std::min(word.find('='), word.size());
  const std::string name = fold_name(word.substr(2, equals - 2));
  std::vector<std::string> known;
  for (const Option& option : command.options) {
    if (option.is_positional()) continue;
    const std::string& flag = known.emplace_back("--" + option.name);
    const bool is_switch = option.form == kSwitch;
    if (is_switch && equals == word.size() && name == "no" + fold_name(option.name))
      return flag + "=false";
    if (name != fold_name(option.name)) continue;
    if (equals + 1 == word.size()) throw InputError("{} needs a value", flag);
    return flag + word.substr(equals);
  }
  throw InputError("unknown flag {} for `{}`; {}", quote(word.substr(0, equals)), command.name,
                   suggest(word.substr(0, equals), known));
}

void declare(CLI::App& parser, const Option& option) {
  CLI::Option* declared =
      option.form == kSwitch
          ? parser.add_flag("--" + option.name, option.help)
          : parser.add_option((option.is_positional() ? "" : "--") + option.name, option.help);
  declared->required(option.required);
  if (option.form == kPositionals) declared->expected(-1)->allow_extra_args();
  if (option.form != kPositional) declared->take_all();
}

}  // namespace

std::vector<std::string> Arguments::all(const std::string& name) const { return values_.at(name); }

std::vector<fs::path> Arguments::paths(const std::string& name) const {
  const std::vector<std::string> words = all(name);
  return {words.begin(), words.end()};
}

std::optional<std::string> Arguments::value(const std::string& name) const {
  const auto& given = values_.at(name);
  return given.empty() ? std::nullopt : std::optional(given.back());
}

bool Arguments::on(const std::string& name) const {
  return read_boolean("--" + name, value(name).value_or("false"));
}

int Arguments::integer(const std::string& name, int absent, int least, int most) const {
  const auto text = value(name);
  return text ? read_integer("--" + name, *text, least, most) : absent;
}

const std::vector<Command>& all_commands() {
  static const std::vector<Command> kCommands{
      init_command(),   run_command(),     train_command(),   verify_command(), models_command(),
      node_command(),   compare_command(), history_command(), score_command(),  audit_command(),
      tune_command(),   submit_command(),  status_command(),  merge_command(),  import_command(),
      report_command(), dataset_command(), rank_command(),    help_command()};
  return kCommands;
}

const Command& find_command(const std::string& name) {
  return all_commands()[find_name("command", name, each(all_commands(), &Command::name))];
}

Arguments parse_arguments(const Command& command, std::vector<std::string> words) {
  if (command.reads_own_words) return Arguments({{"WORDS", words}});
  CLI::App parser;
  parser.set_help_flag();
  for (const Option& option : command.options) declare(parser, option);
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    if (word->starts_with("--")) *word = standard_flag(command, *word);
  }
  try {
    std::ranges::reverse(words);
    parser.parse(words);
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see `cnnbench help {}`", error.what(), command.name);
  }
  std::map<std::string, std::vector<std::string>> values;
  for (const Option& option : command.options) {
    values[option.name] =
        parser.get_option((option.is_positional() ? "" : "--") + option.name)->results();
  }
  return Arguments(values);
}

int dispatch(const std::vector<std::string>& words) {
  if (words.empty()) {
    std::cerr << overview_text(all_commands());
    return kExitBadInput;
  }
  // The second is for the test that keeps the man page current, and so not in the help.
  if (words[0] == "--version" || words[0] == "--roff") {
    std::cout << (words[0] == "--roff" ? commands_in_roff(all_commands())
                                       : fmt::format("cnnbench {}\n", version()));
    return kExitOk;
  }
  const auto asks_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
  const Command& command = find_command(asks_help(words[0]) ? "help" : words[0]);
  if (std::any_of(words.begin() + 1, std::ranges::find(words, "--"), asks_help)) {
    std::cout << help_text(command);
    return kExitOk;
  }
  return command.run(parse_arguments(command, {words.begin() + 1, words.end()}));
}

}  // namespace cnnbench
