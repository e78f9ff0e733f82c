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

struct MarkdownWriter {
  void operator()(const Heading& heading) {
    text += fmt::format("{} {}\n\n", std::string(heading.level, '#'), escape(heading.text));
  }
  void operator()(const Paragraph& paragraph) { text += escape(paragraph.text) + "\n\n"; }
  void operator()(const Chart& chart) {
    text += fmt::format("![{}](chart-{}.svg)\n\n", escape(chart.title), ++charts);
  }

  void operator()(const List& list) {
    for (const std::string& item : list.items) text += "- " + escape(item) + "\n";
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
    text += "| " + join(headings, " | ") + " |\n|";
    for (std::size_t column = 0; column < headings.size(); ++column)
      text += column < table.text_columns ? " --- |" : " ---: |";
    for (const Table::Row& row : table.body) {
      text += "\n|";
      for (const Table::Field& field : row) text += " " + escape(field.text) + " |";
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
  void operator()(const Heading& heading) {
    text += fmt::format("{0} {1} {0}\n\n", std::string(heading.level, '='), escape(heading.text));
  }
  void operator()(const Paragraph& paragraph) { text += escape(paragraph.text) + "\n\n"; }
  void operator()(const Chart& chart) {
    text += fmt::format("[[File:chart-{}.svg|frame|none|{}]]\n\n", ++charts, escape(chart.title));
  }
  void operator()(const Listing& listing) {
    text +=
        fmt::format("{}:\n<pre>{}</pre>\n\n", escape(listing.title), escape_markup(listing.text));
  }

  void operator()(const List& list) {
    for (const std::string& item : list.items) text += "* " + escape(item) + "\n";
    text += "\n";
  }

  void operator()(const Table& table) {
    text += "{| class=\"wikitable\"\n";
    for (const auto& [rows, mark] : {std::pair{&table.head, '!'}, {&table.body, '|'}}) {
      for (const Table::Row& row : *rows) {
        text += "|-\n";
        for (const Table::Field& field : row) {
          text += fmt::format("{} {}{}\n", mark,
                              field.span > 1 ? fmt::format("colspan=\"{}\" | ", field.span) : "",
                              escape(field.text));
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
  return writer.text;
}

std::string to_mediawiki(const Document& document) {
  MediaWikiWriter writer;
  for (const Block& block : document.blocks) std::visit(writer, block);
  return writer.text;
}

}  // namespace cnnbench::page
