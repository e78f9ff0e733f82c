#pragma once

#include <string>
#include <variant>
#include <vector>

// A page, apart from its format. All text in it is plain, and each writer escapes it.
namespace cnnbench::page {

struct Heading {
  int level;
  std::string text;
};

struct Paragraph {
  std::string text;
};

struct List {
  std::vector<std::string> items;
};

struct Table {
  struct Field {
    std::string text;
    int span = 1;
    std::string note{};  ///< why a figure is missing, or its interval
  };
  using Row = std::vector<Field>;

  std::vector<Row> head{};
  std::vector<Row> body{};
  std::size_t text_columns = 1;  ///< the rest hold figures
};

struct Chart {
  std::string title;
  std::string svg;
};

struct Listing {
  std::string title;
  std::string text;
};

using Block = std::variant<Heading, Paragraph, List, Table, Chart, Listing>;

struct Document {
  std::string title;
  std::vector<Block> blocks{};
};

/// Safe in HTML and SVG, as text or in an attribute.
std::string escape_markup(std::string_view text);

std::string to_html(const Document& document, const std::string& style);
/// These two link chart N, from 1, as `chart-N.svg`.
std::string to_markdown(const Document& document);
std::string to_mediawiki(const Document& document);

}  // namespace cnnbench::page
