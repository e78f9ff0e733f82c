#include "cli/man_page.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace cnnbench {
namespace {

/// One line of text, in which what stands between backquotes is bold.
std::string roff_text(const std::string& text) {
  std::string line = text.starts_with('.') || text.starts_with('\'') ? "\\&" : "";
  const std::string escaped = replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
  for (int index = 0; const std::string& part : split(escaped, '`'))
    line += index++ % 2 == 1 ? fmt::format("\\fB{}\\fR", part) : part;
  return line;
}

std::string roff_usage(const Option& option) {
  if (option.is_positional())
    return fmt::format("\\fI{}\\fR{}", option.name, option.form == kPositionals ? "..." : "");
  return roff_text(fmt::format("`--{}`", option.name)) +
         (option.form == kSwitch ? "" : " \\fIVALUE\\fR");
}

}  // namespace

std::string commands_in_roff(const std::vector<Command>& commands) {
  std::string text;
  for (const Command& command : commands) {
    std::string usage;
    std::string options;
    for (const Option& option : command.options) {
      const std::string words = roff_usage(option);
      if (option.required) usage += " " + words;
      if (!option.required && option.is_positional()) usage += fmt::format(" [{}]", words);
      options +=
          fmt::format(".TP\n{}{}\n{}\n", words, option.form == kRepeated ? " (repeatable)" : "",
                      roff_text(option.help));
    }
    text += fmt::format(".SS {0}\n\\fBcnnbench {0}\\fR [\\fIOPTIONS\\fR]{1}\n.PP\n{2}.\n{3}",
                        command.name, usage, roff_text(command.summary), options);
  }
  return text;
}

}  // namespace cnnbench
