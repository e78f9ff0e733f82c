#include <fmt/format.h>

#include "base/text.hpp"
#include "results/page/document.hpp"

namespace cnnbench::page {
namespace {

std::string html_text(const std::string& text, bool has_links) {
  if (!has_links) return escape_markup(text);
  return with_links(text, escape_markup, [](const std::string& shown, const std::string& target) {
    return fmt::format(R"(<a href="{}">{}</a>)", escape_markup(target), shown);
  });
}

struct HtmlWriter {
  void operator()(const Heading& heading) {
    const std::string text = escape_markup(heading.text);
    if (heading.level == 2) navigation += fmt::format(R"(<a href="#s{}">{}</a>)", ++sections, text);
    body += fmt::format("<h{0}{1}>{2}</h{0}>\n", heading.level,
                        heading.level == 2 ? fmt::format(R"( id="s{}")", sections) : "", text);
  }

  void operator()(const Paragraph& paragraph) {
    using enum Paragraph::Kind;
    body += fmt::format("<p{}>{}</p>\n",
                        paragraph.kind == kAnswer ? R"( class="answer")"
                        : paragraph.kind == kNote ? R"( class="note")"
                                                  : "",
                        html_text(paragraph.text, paragraph.has_links));
  }

  void operator()(const List& list) {
    body += "<ul>\n";
    for (const std::string& item : list.items)
      body += "<li>" + html_text(item, list.has_links) + "</li>\n";
    body += "</ul>\n";
  }

  void operator()(const Table& table) {
    constexpr std::size_t kRowsShown = 50;  // as in page.css
    const bool is_prose = table.text_columns == table.head.back().size();
    const bool is_listed = is_prose || (table.head.size() == 1 && table.head[0].size() > 3);
    body += fmt::format("<figure class=\"table{}\"><figcaption>{}</figcaption>\n",
                        is_prose    ? " prose"
                        : is_listed ? " cards"
                                    : "",
                        escape_markup(table.caption));
    if (table.body.size() > kRowsShown)
      body += fmt::format(
          "<details class=\"all\"><summary>Show all {} rows, and not just the first "
          "{}</summary></details>\n",
          table.body.size(), kRowsShown);
    body += "<div class=\"scroll\" tabindex=\"0\"><table>\n<thead>\n";
    for (const Table::Row& row : table.head) add_row(row, table, true, false);
    body += "</thead>\n<tbody>\n";
    for (const Table::Row& row : table.body) add_row(row, table, false, is_listed);
    body += "</tbody>\n</table></div></figure>\n";
  }

  void operator()(const Chart& chart) {
    body += fmt::format(
        "<figure><figcaption>{}</figcaption>\n<div class=\"wide\">{}</div><div "
        "class=\"narrow\">{}</div>\n",
        escape_markup(chart.title), chart.svg, chart.narrow_svg);
    if (!chart.note.empty()) (*this)(Paragraph{chart.note, Paragraph::Kind::kNote});
    body += "</figure>\n";
  }

  void operator()(const Listing& listing) {
    body +=
        fmt::format("<figure class=\"listing\"><figcaption>{}</figcaption><pre>{}</pre></figure>\n",
                    escape_markup(listing.title), escape_markup(listing.text));
  }

  void operator()(const Fold& fold) {
    body += "<details><summary>" + escape_markup(fold.title) + "</summary>\n";
  }
  void operator()(const FoldEnd& /*end*/) { body += "</details>\n"; }

  /// On a phone most tables become lists, in which a field carries its heading.
  void add_row(const Table::Row& row, const Table& table, bool is_head, bool is_named) {
    body += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      const auto& [text, detail, span] = row[i];
      const bool is_date = text.size() == 10 && text[4] == '-' && text[7] == '-';
      body += fmt::format(
          "<{0}{1}{2}{3}>{4}{5}</{0}>", is_head && !text.empty() ? "th" : "td",
          i >= table.text_columns ? ""
          : is_date               ? " class=\"text date\""
                                  : " class=\"text\"",
          span > 1 ? fmt::format(" colspan=\"{}\"", span) : "",
          is_named ? " data-name=\"" + escape_markup(table.head.back()[i].text) + "\"" : "",
          escape_markup(text),
          detail.empty() ? "" : " <small>" + escape_markup(detail) + "</small>");
    }
    body += "</tr>\n";
  }

  std::string navigation;
  std::string body;
  int sections = 0;
};

}  // namespace

std::string to_html(const Document& document, const std::string& style, const std::string& script) {
  HtmlWriter writer;
  for (const Block& block : document.blocks) std::visit(writer, block);
  HtmlWriter footer;
  for (const Paragraph& paragraph : document.footer) footer(paragraph);
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'nonce-{nonce}'">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<header>{logo}<h1>{title}</h1><nav aria-label="Sections">{navigation}</nav></header>
<main>
{body}</main>
<footer>
{footer}</footer>
<script nonce="{nonce}">
{script}</script>
</body>
</html>
)",
      fmt::arg("title", escape_markup(document.title)), fmt::arg("style", style),
      fmt::arg("logo",
               document.logo.empty() ? "" : R"(<img alt="Logo" src=")" + document.logo + "\">"),
      fmt::arg("navigation", writer.navigation), fmt::arg("body", writer.body),
      fmt::arg("footer", footer.body), fmt::arg("nonce", fingerprint(writer.body + footer.body)),
      fmt::arg("script", script));
}

}  // namespace cnnbench::page
