#pragma once

#include "results/page/document.hpp"
#include "results/statistics/statistics.hpp"
#include "schema/result.hpp"

// cnnbench's own names, as a reader who has never used it would say them.
namespace cnnbench::page {

/// Puts a result's label, its toolchain, its job and the keys of its sweep into words.
void make_public(Result& result);

/// For the name of a setting, a probe, a status, a check, a fact or a kind of operation.
std::string words_for(const std::string& name);

/// A sentence written for the terminal, with those names replaced.
std::string in_words(const std::string& sentence);

/// The model or probe, with its swept values.
std::string benchmark_name(const Result& result);
/// Its devices and software.
std::string setup_name(const Result& result);
/// Such as `resnet50 on 4 GPUs with PyTorch`.
std::string full_name(const Result& result);

/// Where an imported result comes from, without its line.
std::string source_of(const Result& result);

/// Why it has no rate, without the advice and the logs that are for the operator.
std::string absence_of(const Result& result);
/// What a reader must know of a warning, if anything.
std::string caveat_of(const std::string& warning);

std::string capitalised(std::string text);
/// Three digits, or all before the point.
std::string short_figure(double value);
/// At least four digits, or `-`.
std::string table_figure(std::optional<double> value);
/// Such as `3 of 8 benchmarks` or `all 8 benchmarks`.
std::string share_of(std::size_t count, std::size_t all, const std::string& noun = "benchmark");
/// Such as `a, b and c`, with at most `most` of them named.
std::string listed(std::vector<std::string> names, std::size_t most = 8);

/// A rate or a ratio, with its interval in small print.
Table::Field rate_field(const Result& result);
Table::Field ratio_field(const Estimate& ratio);

}  // namespace cnnbench::page
