#include "results/import/table.hpp"

#include <map>
#include <span>

#include "base/fold.hpp"
#include "base/lines.hpp"
#include "results/folder/results.hpp"
#include "results/import/grid.hpp"
#include "results/import/headings.hpp"
#include "results/import/layout.hpp"
#include "schema/fields.hpp"
#include "schema/toolchain.hpp"
#include "schema/values.hpp"

namespace cnnbench {
namespace {

constexpr std::size_t kMostBytes = std::size_t{64} << 20U;
constexpr std::size_t kMostTitleRows = 30;

bool listed(const std::string& key, std::string_view list) {
  return std::ranges::count(split(list, ' '), key) > 0;
}

/// Null if the table leaves it open.
Json read_value(const Grid& grid, const Grid::Row& row, const std::string& key, Field::Type type,
                std::size_t column) {
  const std::string text = row.at(column);
  if (text.empty()) return {};
  if (type == Field::Type::kCount) {
    const auto value =
        listed(to_lower(text), "max auto default") ? std::nullopt : grid.number(row, column);
    if (value && (*value < 0 || *value > 1e15 || *value != std::floor(*value)))
      grid.fail(row, fmt::format("the {} {} is not a count", key, quote(text)));
    return value ? Json(static_cast<std::int64_t>(*value)) : Json();
  }
  if (type == Field::Type::kNumber) return encode(grid.number(row, column));
  try {
    if (type == Field::Type::kSwitch) return read_boolean(key, text);
    if (key == "status") return name_of(parse_name<Status>(to_lower(text)));
  } catch (const InputError& error) {
    grid.fail(row, error.what());
  }
  if (key == "warnings") return Json::array({text});
  // Our own words may be in any letter case, but other people's names keep theirs.
  const bool is_our_word =
      listed(key, "precision mode kernels optimizer") ||
      (key == "device" && listed(to_lower(text), "cpu gpu")) ||
      (key == "engine" && std::ranges::count(names_of(Engine{}).all, to_lower(text)) > 0);
  return is_our_word ? to_lower(text) : text;
}

/// A row's warnings stay one text, as `results.csv` has them.
void warn(Result& result, const std::string& text) {
  result.warnings.push_back(text);
  result.warnings = {join(result.warnings, "; ")};
}

bool is_filled(const std::string& field) { return !field.empty(); }

bool is_remark(const Grid::Row& row) {
  return row.at(0).starts_with('#') ||
         (std::ranges::count_if(row.fields, is_filled) == 1 && !row.at(0).empty() &&
          (row.fields.size() == 1 || !known_model(row.at(0))));
}

bool has_results(const Grid::Row& row, const Grid::Row& headings) {
  return !is_remark(row) && !row.is_total() && row.fields != headings.fields;
}

/// The first rows of results, which are enough to tell what each column holds.
std::vector<Grid::Row> sample_under(const Grid& grid, std::size_t header) {
  constexpr std::size_t kMostRows = 1000;
  std::vector<Grid::Row> body;
  for (std::size_t i = header + 1; i < grid.rows.size() && body.size() < kMostRows; ++i) {
    if (has_results(grid.rows[i], grid.rows[header])) body.push_back(grid.rows[i]);
  }
  return body;
}

class TableReader {
 public:
  TableReader(const fs::path& path, const Grid& grid, std::size_t header, TableLayout layout,
              const TableHints& hints)
      : path_(path), grid_(grid), header_(header), layout_(std::move(layout)), hints_(hints) {
    find_unit();
    if (hints_.date_order || !layout_.fields.contains("date")) return;
    hints_.date_order = order_of_dates(
        each(grid.rows, [&](const Grid::Row& row) { return row.at(layout_.fields["date"]); }));
  }

  std::vector<Result> read(std::vector<std::string>& left_out) {
    const std::vector<std::string>& headings = grid_.rows[header_].fields;
    for (std::size_t i = header_ + 1; i < grid_.rows.size(); ++i) {
      const Grid::Row& row = grid_.rows[i];
      if (row.fields == headings && is_remark(grid_.rows[i - 1])) begin_section(grid_.rows[i - 1]);
      if (!has_results(row, grid_.rows[header_])) continue;
      const auto last = std::find_if(row.fields.rbegin(), row.fields.rend(), is_filled);
      if (row.fields.rend() - last > std::ssize(headings)) {
        grid_.fail(row,
                   fmt::format("this row has {} fields under {} headings; a comma in a number or "
                               "a name needs quotes",
                               row.fields.size(), headings.size()));
      }
      read_row(row);
    }
    if (results_.empty()) {
      grid_.fail(grid_.rows[header_],
                 left_out_.empty() ? "no results follow these headings"
                                   : "no figure is in images/second: " + left_out_.begin()->first);
    }
    for (const std::size_t column : layout_.unused) {
      if (!headings[column].empty())
        left_out_.emplace(
            fmt::format("the column {}, which holds no rates", quote(headings[column])),
            grid_.rows[header_].line);
    }
    for (const auto& [why, line] : left_out_)
      left_out.push_back(fmt::format("{}:{}: left out: {}", path_.string(), line, why));
    return std::move(results_);
  }

 private:
  /// From the titles, the corner of the table and the file's name, in that order.
  void find_unit() {
    std::vector<std::string> texts;
    texts.reserve(header_ + 2);
    for (std::size_t i = 0; i < header_; ++i) texts.push_back(join(grid_.rows[i].fields, " "));
    const std::string corner = grid_.rows[header_].at(0);
    if (layout_.rates[0].column > 0 && column_meaning(corner).empty()) texts.push_back(corner);
    texts.push_back(path_.filename().string());
    for (const std::string& text : texts) {
      const UnitClue clue = unit_in(text);
      // A title that names images/second outweighs one that only mentions a time.
      const bool is_name = &text == &texts.back();
      const bool outweighs = unit_.is_silent() || (clue.images_per_second && !is_name);
      if (clue.is_silent() || !outweighs) continue;
      unit_ = clue;
      unit_source_ =
          fmt::format("{} {}", is_name ? "the file's name" : "the title", quote(trim(text)));
    }
  }

  /// The headings come again under a title, which may say that the rest is of other work.
  void begin_section(const Grid::Row& title) {
    const auto above = std::span(grid_.rows).first(header_);
    const std::string text(trim(join(title.fields, " ")));
    if (std::ranges::count(above, title.fields, &Grid::Row::fields) > 0) return;
    if (const std::string other = unit_in(text).other; !other.empty()) {
      grid_.fail(
          title,
          fmt::format(
              "a second table starts here, whose title says {}; give each table a file of its own",
              quote(other)));
    }
    section_ = text;
  }

  void read_date_of(const Grid::Row& row, Result& result) const {
    const std::string text = result.date;
    const std::vector<std::string> readings = read_date(text, hints_.date_order);
    if (readings.size() > 1) {
      grid_.fail(row, fmt::format("the date {} may be {} or {}; give --date-order dmy or mdy",
                                  quote(text), readings[0], readings[1]));
    }
    if (readings.size() == 1) {
      result.date = readings[0];
      return;
    }
    if (!read_date(text).empty())
      grid_.fail(row, fmt::format("the date {} is not in the order {}", quote(text),
                                  name_of(*hints_.date_order)));
    result.date.clear();
    warn(result, fmt::format("the date {} could not be read", quote(text)));
  }

  Result read_fields(const Grid::Row& row) const {
    Result result{.source = fmt::format("{}:{}", path_.filename().string(), row.line)};
    for (const auto& [key, column] : layout_.fields) {
      if (key == "unit" || key == "rate") continue;
      const Field& field = *find_field(key == "gpus" ? "device_count" : key);
      const Json value = read_value(grid_, row, key, field.type, column);
      if (value.is_null()) continue;
      field.set(result, value);
      if (key == "gpus") result.device = "gpu";
    }
    for (const std::size_t column : layout_.more_of_system)
      result.system = trim(result.system + " " + row.at(column));
    if (!result.date.empty()) read_date_of(row, result);
    if (!section_.empty())
      warn(result, fmt::format("a later table: this row stands under {}, which was not read",
                               quote(section_)));
    return result;
  }

  /// Returns whether the figure can be images/second, and warns if nothing says so.
  bool check_unit(const Grid::Row& row, const RateColumn& rate, Result& result) {
    const std::string model = result.model;
    const auto leave_out = [&](const std::string& why) {
      left_out_.emplace(why, row.line);
      return false;
    };
    const std::string given = layout_.fields.contains("unit") ? row.at(layout_.fields["unit"]) : "";
    const UnitClue of_row = unit_in(given);
    if (!of_row.other.empty()) return leave_out(fmt::format("rows whose unit is {}", quote(given)));
    if (!rate.unit.other.empty())
      return leave_out(fmt::format("the column {}", quote(grid_.rows[header_].at(rate.column))));
    if (of_row.images_per_second || rate.unit.images_per_second) return true;
    if (takes_no_images(model))
      return leave_out(fmt::format("{}, which takes no images", quote(model)));
    if (rate.counts_samples) return true;
    if (!unit_.other.empty()) {
      grid_.fail(grid_.rows[header_],
                 fmt::format("these figures are not images/second, since {} says {}; if they are, "
                             "put `images/second` in a line above the headings",
                             unit_source_, quote(unit_.other)));
    }
    if (!unit_.images_per_second && !hints_.images_per_second)
      warn(
          result,
          "the table gives no unit, so images/second was assumed; confirm it with --unit images/s");
    return true;
  }

  /// A unit other than images counts only in a table of ours.
  std::string other_unit(const Grid::Row& row, const RateColumn& rate, const std::string& model) {
    if (!rate.own_unit.empty() || !layout_.is_ours || !layout_.fields.contains("unit"))
      return rate.own_unit;
    const std::string given = row.at(layout_.fields["unit"]);
    if (const Probe* probe = find_probe(model)) return given == probe->unit ? given : "";
    const bool is_users = model.find(':') != std::string::npos;
    return given == kTokensPerSecond || (given == kSamplesPerSecond && is_users) ? given : "";
  }

  /// Of the user's own model, which never ran.
  bool has_no_unit(const Grid::Row& row, const Result& result) {
    return layout_.is_ours && layout_.fields.contains("unit") &&
           row.at(layout_.fields["unit"]).empty() && result.model.find(':') != std::string::npos;
  }

  void read_row(const Grid::Row& row) {
    const Result shared = read_fields(row);
    for (const RateColumn& own : layout_.rates) {
      Result result = shared;
      for (const auto& [key, text] : own.facts) find_field(key)->set(result, text);
      if (own.batch_size) result.batch_size = own.batch_size;
      if (result.model.empty()) grid_.fail(row, "this row names no model");
      result.unit = other_unit(row, own, result.model);
      if (result.unit.empty() && !has_no_unit(row, result)) {
        if (!check_unit(row, own, result)) continue;
        result.unit = kImagesPerSecond;
      }
      const std::size_t column =
          result.counts_images() ? own.column : value_or(layout_.fields, "rate", own.column);
      const auto rate = grid_.number(row, column);
      if (rate < 0 && rate)
        grid_.fail(row, fmt::format("the rate {} is negative", quote(row.at(column))));
      if (result.ok() && rate > 0) {
        set_rate(result, {*rate});
      } else if (result.ok()) {
        result.status = Grid::content_of(row.at(column)) == Grid::Content::kOutOfMemory
                            ? Status::kOutOfMemory
                            : Status::kIncomplete;
        result.reason = "the table has no result";
      }
      if (const auto time = own.time_column ? grid_.number(row, *own.time_column) : std::nullopt)
        result.time_seconds = time;
      // The columns after `model` in table.csv are swept keys.
      for (const auto& [key, place] : layout_.fields) {
        if (own.facts.contains("label") && !listed(key, "model system unit"))
          result.swept.set(key, row.at(place));
      }
      results_.push_back(std::move(result));
    }
  }

  const fs::path& path_;
  const Grid& grid_;
  std::size_t header_;
  TableLayout layout_;
  TableHints hints_;
  UnitClue unit_;  ///< of the whole table
  std::string unit_source_;
  std::string section_;  ///< the title over the rows, once there has been a second
  std::vector<Result> results_;
  std::map<std::string, std::int64_t> left_out_;  ///< with the first line of each
};

}  // namespace

Table read_table(const fs::path& path, const TableHints& hints,
                 std::vector<std::string>& left_out) {
  const std::string text = decode_text(read_input_file(path, kMostBytes));
  if (trim(text).empty()) return {.lacks = "the file is empty"};
  Table nearest;
  std::optional<InputError> problem;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    std::optional<Grid> grid;
    try {
      grid.emplace(path.string(), text, delimiter);
    } catch (const InputError& error) {
      if (!problem) problem = error;
      continue;
    }
    for (std::size_t header = 0; header < std::min(kMostTitleRows, grid->rows.size()); ++header) {
      const bool is_data = std::ranges::any_of(
          grid->rows[header].fields,
          [](const std::string& field) { return parse_number(field).has_value(); });
      if (is_data) continue;
      const TableLayout layout(grid->rows[header], sample_under(*grid, header));
      if (!layout.rates.empty() && layout.rates.size() + layout.fields.size() > 1)
        return {TableReader(path, *grid, header, layout, hints).read(left_out)};
      if (nearest.lacks.empty() && !layout.lacks.empty())
        nearest = {.lacks = layout.lacks, .line = grid->rows[header].line};
    }
  }
  if (problem) throw InputError(*problem);
  return nearest;
}

}  // namespace cnnbench
