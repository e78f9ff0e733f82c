#include <fmt/format.h>

#include "results/page/document.hpp"

namespace cnnbench::page {
namespace {

struct HtmlWriter {
  void operator()(const Heading& heading) {
    const std::string text = escape_markup(heading.text);
    if (heading.level == 2) navigation += fmt::format(R"(<a href="#s{}">{}</a>)", ++sections, text);
    body += fmt::format("<h{0}{1}>{2}</h{0}>\n", heading.level,
                        heading.level == 2 ? fmt::format(R"( id="s{}")", sections) : "", text);
  }

  void operator()(const Paragraph& paragraph) {
    body += "<p>" + escape_markup(paragraph.text) + "</p>\n";
  }

  void operator()(const List& list) {
    body += "<ul>\n";
    for (const std::string& item : list.items) body += "<li>" + escape_markup(item) + "</li>\n";
    body += "</ul>\n";
  }

  void operator()(const Table& table) {
    body += "<div class=\"scroll\" tabindex=\"0\"><table>\n<thead>\n";
    for (const Table::Row& row : table.head) add_row(row, "th", table.text_columns);
    body += "</thead>\n<tbody>\n";
    for (const Table::Row& row : table.body) add_row(row, "td", table.text_columns);
    body += "</tbody>\n</table></div>\n";
  }

  void operator()(const Chart& chart) {
    body += fmt::format("<figure><figcaption>{}</figcaption>\n{}</figure>\n",
                        escape_markup(chart.title), chart.svg);
  }

  void operator()(const Listing& listing) {
    body += fmt::format("<details><summary>{}</summary><pre>{}</pre></details>\n",
                        escape_markup(listing.title), escape_markup(listing.text));
  }

  void add_row(const Table::Row& row, const char* tag, std::size_t text_columns) {
    body += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      const auto& [text, span, note] = row[i];
      body += fmt::format("<{0}{1}{2}{3}>{4}</{0}>", tag, i < text_columns ? " class=\"text\"" : "",
                          span > 1 ? fmt::format(" colspan=\"{}\"", span) : "",
                          note.empty() ? "" : " title=\"" + escape_markup(note) + "\"",
                          escape_markup(text));
    }
    body += "</tr>\n";
  }

  std::string navigation;
  std::string body;
  int sections = 0;
};

}  // namespace

std::string escape_markup(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view("&<>\"'").find(c) != std::string::npos) {
      result += fmt::format("&#{};", static_cast<int>(c));
    } else {
      result += static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t' ? ' ' : c;
    }
  }
  return result;
}

std::string to_html(const Document& document, const std::string& style) {
  HtmlWriter writer;
  for (const Block& block : document.blocks) std::visit(writer, block);
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>
{1}</style>
</head>
<body>
<header><h1>{0}</h1><nav>{2}</nav></header>
<main>
{3}</main>
</body>
</html>
)",
                     escape_markup(document.title), style, writer.navigation, writer.body);
}

}  // namespace cnnbench::page
