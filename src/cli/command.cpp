#include "cli/command.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "base/names.hpp"
#include "base/version.hpp"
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

int dispatch(const std::vector<Command>& commands, std::vector<std::string> words) {
  // For the test that keeps the man page current, and so not in the help.
  if (words.size() == 1 && words[0] == "--roff") {
    std::cout << commands_in_roff(commands);
    return kExitOk;
  }
  CLI::App parser("Benchmarks CNN training. `cnnbench COMMAND --help` lists a command's flags.",
                  "cnnbench");
  parser.set_version_flag("--version", "cnnbench " + version());
  parser.require_subcommand(1);
  std::vector<std::string> names;
  for (const Command& command : commands) {
    CLI::App* subcommand = parser.add_subcommand(names.emplace_back(command.name), command.summary);
    for (const Option& option : command.options) declare(*subcommand, option);
  }
  if (words.empty()) {
    std::cerr << parser.help();
    return kExitBadInput;
  }
  if (!words[0].starts_with('-')) {
    const Command& command = commands[find_name("command", words[0], names)];
    words[0] = command.name;
    const auto asks_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
    if (command.parse && std::ranges::none_of(words, asks_help))
      return command.run(command.parse({words.begin() + 1, words.end()}));
    for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
      if (word->starts_with("--") && *word != "--help") *word = standard_flag(command, *word);
    }
  }
  try {
    std::ranges::reverse(words);
    parser.parse(words);
  } catch (const CLI::Success& request) {
    return parser.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError("{} (see --help)", error.what());
  }
  const CLI::App& chosen = *parser.get_subcommands().at(0);
  const Command& command = commands[find_name("command", chosen.get_name(), names)];
  std::map<std::string, std::vector<std::string>> values;
  for (const Option& option : command.options) {
    values[option.name] =
        chosen.get_option((option.is_positional() ? "" : "--") + option.name)->results();
  }
  return command.run(Arguments(values));
}

}  // namespace cnnbench
