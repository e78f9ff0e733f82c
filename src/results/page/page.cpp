#include "results/page/page.hpp"

#include "base/version.hpp"
#include "results/folder/tables.hpp"
#include "results/page/sections/sections.hpp"

namespace cnnbench::page {
namespace {

/// With only the latest of the results of other days.
System public_copy(const System& system) {
  constexpr std::size_t kMostOtherDays = 40;
  System copy{system.name, system.results, {}, system.histories};
  auto others = each(system.other_days, [](const Result& result) { return &result; });
  std::ranges::stable_sort(others, std::greater{}, &Result::date);
  for (std::size_t i = 0; i < std::min(kMostOtherDays, others.size()); ++i)
    copy.other_days.push_back(*others[i]);
  std::ranges::for_each(copy.results, make_public);
  // A name of the user's may be the very words for one of ours, and the two must stay apart.
  if (distinct(copy.results, setup_name).size() < distinct(system.results, setup_name).size()) {
    for (std::size_t i = 0; i < copy.results.size(); ++i) {
      copy.results[i].label = system.results[i].label;
      copy.results[i].toolchain = system.results[i].toolchain;
    }
  }
  std::ranges::for_each(copy.other_days, make_public);
  for (history::Series& series : copy.histories) make_public(series.latest);
  return copy;
}

void add_summary(const Systems& systems, const std::vector<Score>& scores, const Site& site,
                 Document& page) {
  constexpr std::size_t kMostSystemsAnswered = 4;
  constexpr std::size_t kMostFindings = 8;
  add_score_answer(scores, page);
  std::vector<std::string> findings;
  for (const System& system :
       std::span(systems).first(std::min(kMostSystemsInDetail, systems.size()))) {
    if (systems.size() <= kMostSystemsAnswered) add_answers(system, site, page);
    std::ranges::move(findings_of(system), std::back_inserter(findings));
  }
  if (!site.job_script.empty()) page.add(Listing{"A job script", site.job_script + "\n"});
  page.add_group(Heading{3, "Advice"}, [&] { page.add(List{site.advice, true}); });
  page.add_group(Heading{3, "What the figures show"}, [&] {
    const auto rest =
        findings.begin() + static_cast<std::ptrdiff_t>(std::min(kMostFindings, findings.size()));
    page.add(List{{findings.begin(), rest}});
    page.add_group(Fold{fmt::format("{} more findings", findings.end() - rest)}, [&] {
      page.add(List{{rest, findings.end()}});
    });
  });
}

void add_results(const Systems& systems, Document& page) {
  if (systems.size() > kMostSystemsInDetail) {
    std::vector<Result> all;
    for (const System& system : systems) std::ranges::copy(system.results, std::back_inserter(all));
    add_rate_tables(all, page);
    return add_further_tables(all, page);
  }
  for (const System& system : systems) {
    if (systems.size() > 1) page.add(Heading{3, system.name});
    add_rate_charts(system, page);
    add_rate_tables(system.results, page);
    add_ratios(system, page);
    add_further_tables(system.results, page);
    add_timelines(system, page);
    add_probe_charts(system, page);
    add_step_details(system, page);
  }
}

/// Of an acceptance test, the results of the job on all the nodes.
void add_fabric(Systems systems, Document& page) {
  for (System& system : systems) {
    std::erase_if(system.results, [](const Result& result) { return !(result.nodes > 1); });
    if (system.results.empty()) continue;
    for (Result& result : system.results) result.swept.remove("host");
    page.add(List{findings_of(system)});
    add_probe_charts(system, page);
    add_rate_tables(system.results, page);
  }
}

void add_method(const Content& content, Document& page) {
  page.add(
      Paragraph{"A rate is the number of images, or of a language model's tokens, that the whole "
                "job gets through in a second. "
                "Each run is a fresh process, which times real steps after a warm-up. A run whose "
                "loss is not finite gives no rate. "
                "Memory, matrix products and links are timed alone, in GB or TFLOP a second. "
                "Imported figures follow the method of their source."});
  page.add(Paragraph{
      content.acceptance
          ? "Each node ran every benchmark at least twice, and its best run counts. The threshold "
            "is 92% of the median among at least three "
            "nodes with the same hardware, or the rate that the site expects if that is higher. "
            "The file nodes.csv holds the same figures."
          : "An interval is the range in which the true rate lies with 95% confidence. One side is "
            "called faster only if the interval of the ratio "
            "leaves out 1, or, where there are only single runs, if the gap is over 25%."});
  if (content.systems.empty()) return;
  const std::string& label = content.systems[0].results.at(0).label;
  Result shown{.label = label};
  make_public(shown);
  page.add(Paragraph{"The files results.csv and table.csv hold every figure" +
                     (shown.label == label
                          ? "."
                          : fmt::format(", and call {} {} for short.", shown.label, label))});
}

std::string title_of(const Content& content) {
  if (!content.site.title.empty()) return content.site.title;
  const bool images = std::ranges::all_of(content.systems, [](const System& system) {
    return std::ranges::all_of(units_of(system.results),
                               [](const std::string& unit) { return unit == kImagesPerSecond; });
  });
  const std::string title = content.acceptance ? "Acceptance test"
                            : images           ? "CNN training benchmarks"
                                               : "Training benchmarks";
  return content.systems.size() == 1 ? title + ": " + content.systems[0].name : title;
}

}  // namespace

Document make_page(const Content& content) {
  const Site& site = content.site;
  const Systems systems = each(content.systems, public_copy);
  Document page{title_of(content), site.logo};
  const auto section = [&](const char* title, const auto& fill) {
    page.add_group(Heading{2, title}, fill);
  };
  const auto for_systems = [&](void (*add)(const System&, Document&)) {
    return [&, add] {
      for (const System& system :
           std::span(systems).first(std::min(kMostSystemsInDetail, systems.size())))
        add(system, page);
    };
  };
  for (const std::string& text : site.introduction)
    page.add(Paragraph{text, Paragraph::Kind::kPlain, true});
  if (content.acceptance) {
    add_acceptance(*content.acceptance, systems, page);
    section("Network", [&] { add_fabric(systems, page); });
    section("Overview", [&] { add_overview(systems, page); });
  } else {
    const std::vector<Score> scores = scores_of(systems, site);
    section("Summary", [&] { add_summary(systems, scores, site, page); });
    section("Overview", [&] { add_overview(systems, page); });
    section("Score", [&] { add_score(scores, page); });
    section("Side by side", [&] { add_side_by_side(systems, page); });
    section("Results", [&] { add_results(systems, page); });
    section("Scaling", for_systems(add_scaling));
    section("History", for_systems(add_history));
    section("Published figures",
            [&] { add_published(each(content.published, public_copy), systems, page); });
  }
  section("Method", [&] {
    add_method(content, page);
    if (systems.size() > kMostSystemsInDetail)
      page.add(
          Paragraph{fmt::format("The findings, the scaling, the history and the set-up are given "
                                "for only the first {} systems.",
                                kMostSystemsInDetail)});
    for_systems(add_provenance)();
  });
  section("Scripts", [&] {
    page.add_group(Fold{"The scripts that made these results"}, [&] {
      constexpr std::size_t kMostScripts = 24;
      for (std::size_t i = 0; i < std::min(kMostScripts, content.scripts.size()); ++i)
        page.add(content.scripts[i]);
      if (content.scripts.size() > kMostScripts)
        page.add(Paragraph{fmt::format("{} more are in the folders of results.",
                                       content.scripts.size() - kMostScripts)});
    });
    if (content.scripts.empty()) page.add(Paragraph{"These results come without their scripts."});
  });
  if (!site.contact.empty())
    page.footer.push_back({"Contact: " + site.contact, Paragraph::Kind::kPlain, true});
  page.footer.push_back({fmt::format("Made with cnnbench {}.", version())});
  return page;
}

}  // namespace cnnbench::page
