#include "cli/man_page.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/help.hpp"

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

/// The flag in bold, and the rest in italics.
std::string roff_usage(const Option& option) {
  std::vector<std::string> words = split(usage_of(option), ' ');
  for (std::string& word : words)
    word = fmt::format("\\f{}{}\\fR", word.starts_with("--") ? 'B' : 'I', roff_text(word));
  return join(words, " ");
}

/// Unfilled, and with the plain apostrophes that a shell needs.
std::string roff_examples(const std::vector<std::string>& examples) {
  std::string lines;
  for (const std::string& example : examples)
    lines += replace_all(roff_text(example), "'", "\\(aq") + "\n";
  return lines.empty() ? "" : ".PP\n.RS\n.nf\n" + lines + ".fi\n.RE\n";
}

}  // namespace

std::string commands_in_roff(const std::vector<Command>& commands) {
  std::string text;
  for (const Command& command : commands) {
    text += fmt::format(".SS {0}\n\\fBcnnbench {0}\\fR {1}\n.PP\n{2}.\n{3}", command.name,
                        roff_text(synopsis_of(command)), roff_text(command.summary),
                        roff_examples(command.examples));
    for (const Option& option : command.options)
      text += fmt::format(".TP\n{}\n{}\n", roff_usage(option), roff_text(meaning_of(option)));
    if (!command.remarks.empty()) text += fmt::format(".PP\n{}\n", roff_text(command.remarks));
  }
  return text;
}

}  // namespace cnnbench
