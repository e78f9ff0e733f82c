// The two plain-text formats.
#include <fmt/format.h>

#include "base/text.hpp"
#include "results/page/document.hpp"

namespace cnnbench::page {
namespace {

/// Both formats read a numeric entity as plain text, wherever it stands.
std::string escape(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool inside_word = i > 0 && i + 1 < text.size() &&
                             std::isalnum(static_cast<unsigned char>(text[i - 1])) != 0 &&
                             std::isalnum(static_cast<unsigned char>(text[i + 1])) != 0;
    const bool special =
        std::string_view("&<>\"'|{}[]*`~\\!=#$").find(c) != std::string::npos ||
        (c == '_' && !inside_word) ||
        (i == 0 && text.size() > 1 && std::string_view("-+:; ").find(c) != std::string::npos) ||
        text.substr(i, 3) == "://";
    result += special ? fmt::format("&#{};", static_cast<int>(c))
                      : std::string(1, static_cast<unsigned char>(c) < ' ' ? ' ' : c);
  }
  return result;
}

std::string figure_and_detail(const Table::Field& field) {
  return escape(field.text) + (field.detail.empty() ? "" : " (" + escape(field.detail) + ")");
}

struct MarkdownWriter {
  static std::string prose(const std::string& own, bool has_links) {
    const auto link = [](const std::string& shown, const std::string& target) {
      return fmt::format("[{}]({})", shown, target);
    };
    return has_links ? with_links(own, escape, link) : escape(own);
  }

  void operator()(const Heading& heading) {
    text += fmt::format("{} {}\n\n", std::string(heading.level, '#'), escape(heading.text));
  }
  void operator()(const Paragraph& paragraph) {
    text += prose(paragraph.text, paragraph.has_links) + "\n\n";
  }
  void operator()(const Fold& fold) { (*this)(Heading{4, fold.title}); }
  void operator()(const FoldEnd& /*end*/) {}
  void operator()(const Chart& chart) {
    text += fmt::format("**{0}**\n\n![{0}](chart-{1}.svg)\n\n", escape(chart.title), ++charts);
    if (!chart.note.empty()) (*this)(Paragraph{chart.note});
  }

  void operator()(const List& list) {
    for (const std::string& item : list.items) text += "- " + prose(item, list.has_links) + "\n";
    text += "\n";
  }

  // Markdown has one row of headings and no spans, so each column's are stacked.
  void operator()(const Table& table) {
    std::vector<std::string> headings;
    for (const Table::Row& row : table.head) {
      for (std::size_t column = 0; const Table::Field& field : row) {
        for (int i = 0; i < field.span; ++i, ++column) {
          headings.resize(std::max(headings.size(), column + 1));
          headings[column] += (headings[column].empty() ? "" : "<br>") + escape(field.text);
        }
      }
    }
    text += "**" + escape(table.caption) + "**\n\n| " + join(headings, " | ") + " |\n|";
    for (std::size_t column = 0; column < headings.size(); ++column)
      text += column < table.text_columns ? " --- |" : " ---: |";
    for (const Table::Row& row : table.body) {
      text += "\n|";
      for (const Table::Field& field : row) text += " " + figure_and_detail(field) + " |";
    }
    text += "\n\n";
  }

  void operator()(const Listing& listing) {
    std::string fence = "```";
    while (listing.text.find(fence) != std::string::npos) fence += '`';
    text +=
        fmt::format("{0}:\n\n{1}\n{2}\n{1}\n\n", escape(listing.title), fence, trim(listing.text));
  }

  std::string text;
  int charts = 0;
};

struct MediaWikiWriter {
  static std::string prose(const std::string& own, bool has_links) {
    const auto link = [](const std::string& shown, const std::string& target) {
      return fmt::format("[{} {}]", target, shown);
    };
    return has_links ? with_links(own, escape, link) : escape(own);
  }

  void operator()(const Heading& heading) {
    text += fmt::format("{0} {1} {0}\n\n", std::string(heading.level, '='), escape(heading.text));
  }
  void operator()(const Paragraph& paragraph) {
    text += prose(paragraph.text, paragraph.has_links) + "\n\n";
  }
  void operator()(const Fold& fold) { (*this)(Heading{4, fold.title}); }
  void operator()(const FoldEnd& /*end*/) {}
  void operator()(const Chart& chart) {
    text += fmt::format("[[File:chart-{}.svg|frame|none|{}]]\n\n", ++charts, escape(chart.title));
    if (!chart.note.empty()) (*this)(Paragraph{chart.note});
  }
  void operator()(const Listing& listing) {
    text +=
        fmt::format("{}:\n<pre>{}</pre>\n\n", escape(listing.title), escape_markup(listing.text));
  }

  void operator()(const List& list) {
    for (const std::string& item : list.items) text += "* " + prose(item, list.has_links) + "\n";
    text += "\n";
  }

  void operator()(const Table& table) {
    text += fmt::format("{{| class=\"wikitable sortable\"\n|+ {}\n", escape(table.caption));
    for (const auto& [rows, mark] : {std::pair{&table.head, '!'}, {&table.body, '|'}}) {
      for (const Table::Row& row : *rows) {
        text += "|-\n";
        for (const Table::Field& field : row) {
          text += fmt::format("{} {}{}\n", mark,
                              field.span > 1 ? fmt::format("colspan=\"{}\" | ", field.span) : "",
                              figure_and_detail(field));
        }
      }
    }
    text += "|}\n\n";
  }

  std::string text;
  int charts = 0;
};

}  // namespace

std::string to_markdown(const Document& document) {
  MarkdownWriter writer;
  writer(Heading{1, document.title});
  for (const Block& block : document.blocks) std::visit(writer, block);
  for (const Paragraph& paragraph : document.footer) writer(paragraph);
  return writer.text;
}

std::string to_mediawiki(const Document& document) {
  MediaWikiWriter writer;
  for (const Block& block : document.blocks) std::visit(writer, block);
  for (const Paragraph& paragraph : document.footer) writer(paragraph);
  return writer.text;
}

}  // namespace cnnbench::page
