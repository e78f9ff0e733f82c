#include "results/import/units.hpp"

#include <regex>

#include "base/letters.hpp"
#include "base/text.hpp"

namespace cnnbench {
namespace {

/// In lower case, with a space between words and round a slash.
std::string words_of(std::string_view text) {
  constexpr std::size_t kLongest = 500;  // std::regex recurses for each character
  static const std::regex kGap("[^a-z0-9/]+");
  return std::regex_replace(
      replace_all(to_lower(in_half_width(text.substr(0, kLongest))), "/", " per "), kGap, " ");
}

}  // namespace

UnitClue unit_in(std::string_view text) {
  static const std::regex kImages(
      R"(\b((images?|imgs?|frames) ?(per ?)?(s|secs?|second)|ips|fps)\b)");
  static const std::regex kOtherRate(
      R"(\b(tokens?|tok|words|sentences|sequences|seq|[gt]flops?|(steps?|it|iters?|iterations|batches) per )"
      R"((s|sec|second)|per (min|minute|hour|watt|joule|dollar)|speed ?up|relative|normali[sz]ed)\b)");
  static const std::regex kRate(R"(\b(throughput|(samples|examples) ?(per ?)?(s|sec|second))\b)");
  // Beside a number these describe the runs, as `batch size 64` and `80 GB` do.
  static const std::regex kOther(
      R"((?:^|[^0-9] )(ms|msec|milliseconds?|seconds|secs?|minutes|hours|times?|latency|bs|batch ?sizes?|)"
      R"(memory|[mg]i?b|params|parameters|accuracy|loss|watts?|power|price|cost)\b(?! ?(of )?[0-9]))");
  const std::string words(trim(words_of(text)));
  std::smatch match;
  if (std::regex_search(words, kImages)) return {true};
  if (std::regex_search(words, match, kOtherRate)) return {false, match[1]};
  if (!std::regex_search(words, kRate) && std::regex_search(words, match, kOther))
    return {false, match[1]};
  return {};
}

bool takes_no_images(std::string_view model) {
  static const std::regex kNames(
      R"(bert(?!a?[a-z])|\b(gpt|llama|mistral|t5\b|gnmt|nmt|ncf|neumf|dlrm|deepspeech|tacotron|waveglow|)"
      R"(wav2vec|whisper|rnnt|lstm|seq2seq|transformer ?(xl|big|base|$)))");
  const std::string words(trim(words_of(model)));
  static const std::regex kVision("vision|swin|image");
  return std::regex_search(words, kNames) && !std::regex_search(words, kVision);
}

}  // namespace cnnbench
