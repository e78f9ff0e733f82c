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
  enum class Kind { kPlain, kAnswer, kNote };

  std::string text;
  Kind kind = Kind::kPlain;
  bool has_links = false;  ///< its web and e-mail addresses become links
};

struct List {
  std::vector<std::string> items;
  bool has_links = false;
};

struct Table {
  struct Field {
    std::string text;
    std::string detail{};  ///< in small print: its interval, or why there is no figure
    int span = 1;
  };
  using Row = std::vector<Field>;

  std::string caption;
  std::vector<Row> head{};
  std::size_t text_columns = 1;  ///< the rest hold figures
  std::vector<Row> body{};
};

/// A table with one row of headings.
Table make_table(std::string caption, const std::vector<std::string>& of_text,
                 const std::vector<std::string>& of_figures = {});

/// It is drawn twice, since text that shrinks with a picture cannot be read on a phone.
struct Chart {
  std::string title;
  std::string svg;
  std::string narrow_svg;
  std::string note{};
};

struct Listing {
  std::string title;
  std::string text;
};

/// What stands between a `Fold` and its end is shown on request, where the format can do that.
struct Fold {
  std::string title;
};
struct FoldEnd {};

using Block = std::variant<Heading, Paragraph, List, Table, Chart, Listing, Fold, FoldEnd>;

struct Document {
  std::string title;
  std::string logo{};  ///< as a `data:` address
  std::vector<Block> blocks{};
  std::vector<Paragraph> footer{};

  /// An empty table or list is left out.
  void add(Block block);
  /// Adds a heading or a fold with what `fill` adds, unless that is nothing.
  void add_group(Block opening, const auto& fill) {
    const bool folds = std::holds_alternative<Fold>(opening);
    blocks.push_back(std::move(opening));
    const std::size_t before = blocks.size();
    fill();
    if (blocks.size() == before) return blocks.pop_back();
    if (folds) blocks.emplace_back(FoldEnd{});
  }
};

/// Safe in HTML and SVG, as text or in an attribute.
std::string escape_markup(std::string_view text);

/// With `plain` applied to its text, and `link` to each web or e-mail address and its target.
std::string with_links(const std::string& text, std::string (*plain)(std::string_view),
                       std::string (*link)(const std::string& shown, const std::string& target));

std::string to_html(const Document& document, const std::string& style, const std::string& script);
/// These two link chart N, from 1, as `chart-N.svg`.
std::string to_markdown(const Document& document);
std::string to_mediawiki(const Document& document);

}  // namespace cnnbench::page
