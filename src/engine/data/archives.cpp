#include "engine/data/archives.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "engine/data/file_names.hpp"
#include "engine/data/webdataset.hpp"

namespace cnnbench::input {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool ends_with_any(std::string_view name, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](auto ending) { return name.ends_with(ending); });
}

bool is_tfrecord_name(std::string_view name) {
  if (name.ends_with(".gz")) name.remove_suffix(3);
  return (name.find("-of-") != std::string::npos && is_digit(name.back())) ||
         ends_with_any(name, {".tfrecord", ".tfrecords", ".tfrec"});
}

/// `test_tube.tar` may hold a class, but `val.tar`, `train-07.tar` and `shard-07.tar` do not.
bool is_class_name(const std::string& name) {
  const std::string stem = to_lower(fs::path(name).stem().string());
  if (std::ranges::none_of(stem, is_digit))
    return std::ranges::count(kValidationFolders, stem) == 0;
  return split_of(stem) == Split::kUnnamed && stem.find("shard") == std::string::npos;
}

/// Of the members of a tar that have been seen so far.
struct Census {
  Pairing pairing;
  std::int64_t members = 0;
  std::int64_t images = 0;
  std::set<fs::path> folders;  ///< of the images
  bool has_captions = false;   ///< as WebDataset shards without labels have
  std::string last;

  void add(const std::string& name) {
    ++members;
    pairing.add(name);
    if (is_any_image_name(name)) {
      ++images;
      folders.insert(fs::path(name).parent_path());
    }
    const auto is_caption = [](std::string_view own) {
      return ends_with_any(own, {".json", ".txt"});
    };
    if (is_caption(name) != is_caption(last) && sample_stem(name) == sample_stem(last))
      has_captions = true;
    last = name;
  }

  bool is_enough(bool thoroughly) const {
    constexpr int kFew = 16;
    constexpr int kMany = 1000;
    constexpr int kMost = 100'000;
    if (images + pairing.labels() == 0) return members >= kMany;
    if (members < kFew) return false;
    if (pairing.labels() == 0) return !thoroughly || members >= kMost;
    return 2 * pairing.neighbours() > std::max(images, pairing.labels()) || members >= kMost;
  }

  /// Why images without labels are not those of one class.
  std::string fault() const {
    if (folders.size() > 1) return "it holds folders of images, which are read only when unpacked";
    if (has_captions) return "its samples have no .cls member, so they have no labels";
    return 2 * images < members ? "few of its members are images" : "";
  }
};

}  // namespace

Archives::Archives(const fs::path& folder, const std::vector<std::string>& names)
    : place_{.root = folder} {
  for (const std::string& name : names) {
    const bool is_tar = name.ends_with(".tar");
    const bool is_packed =
        ends_with_any(name, {".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst", ".zip"});
    if ((!is_tar && !is_packed && !is_tfrecord_name(name)) || fs::is_directory(folder / name))
      continue;
    if (is_tar) {
      add_tar({name});
    } else if (is_packed) {
      archives_.push_back({{name}, {Holds::kNothing, "it is compressed; unpack it first"}});
    } else {
      archives_.push_back({{name}, {Holds::kRecords}});
    }
  }
}

Archives::Archives(const fs::path& folder, const std::string& name,
                   const std::vector<Part>& members)
    : place_{.root = folder, .archive = name} {
  for (const Part& member : members) add_tar(member);
}

void Archives::add_tar(const Part& part) {
  std::string pattern = part.name;
  std::erase_if(pattern, is_digit);
  const auto known = by_pattern_.find(pattern);
  const Look look = known != by_pattern_.end() ? known->second : look_into(part, false);
  archives_.push_back({part, look});
  if (archives_.back().has_images()) by_pattern_.emplace(pattern, look);
}

Archives::Look Archives::look_into(const Part& tar, bool thoroughly) const {
  Census census;
  std::string damage;
  try {
    ByteReader file(place_.file_of(tar), tar.extent);
    while (!census.is_enough(thoroughly)) {
      const auto member = next_member(file);
      if (!member) break;
      if (member->name.ends_with(".tar") && census.images + census.pairing.labels() == 0)
        return {Holds::kTars};
      census.add(member->name);
    }
  } catch (const Corrupt& error) {
    damage = error.what();
  }
  if (census.pairing.is_out_of_order()) return {Holds::kImages, std::string(kOutOfOrder)};
  if (census.pairing.neighbours() > 0) return {Holds::kSamples};
  if (census.images > 0) return {Holds::kImages, census.fault()};
  if (!damage.empty()) return {Holds::kUnreadable, damage};
  return {census.members == 0 ? Holds::kUnreadable : Holds::kNothing, "it holds no images"};
}

Listing Archives::holding(Holds holds, Layout layout) const {
  Listing listing = place_;
  listing.layout = layout;
  for (const auto& [part, look] : archives_) {
    const bool may_be_shard = holds == Holds::kSamples && look.holds == Holds::kUnreadable;
    if (look.holds == holds || may_be_shard) listing.parts.push_back(part);
  }
  return listing;
}

Listing Archives::shards() const {
  Listing records = holding(Holds::kRecords, Layout::kTfRecord);
  if (std::ranges::none_of(archives_, [](auto& one) { return one.look.holds == Holds::kSamples; }))
    return records;
  if (!records.parts.empty())
    throw UnavailableError("{} has both TFRecord shards and .tar files", place_.root.string());
  return holding(Holds::kSamples, Layout::kWebDataset);
}

Listing Archives::unreadable() const { return holding(Holds::kUnreadable, Layout::kWebDataset); }

Listing Archives::class_tars() {
  Listing best = side_by_side();
  for (Archive& outer : archives_) {
    if (outer.look.holds != Holds::kTars || (is_held_out(outer.part.name) && archives_.size() > 1))
      continue;
    if (Listing own = within(outer); own.parts.size() > best.parts.size()) best = std::move(own);
  }
  return best;
}

Listing Archives::side_by_side() {
  Listing listing = place_;
  listing.layout = Layout::kClassTars;
  std::map<std::string, Archive*> by_class;
  for (Archive& tar : archives_) {
    if (tar.look.holds == Holds::kImages && tar.look.fault.empty() && is_class_name(tar.part.name))
      by_class.emplace(fs::path(tar.part.name).stem(), &tar);
  }
  if (by_class.size() < 2) return listing;
  // Shards whose labels all come after their images start as class tars do.
  Archive& first = *by_class.begin()->second;
  first.look = look_into(first.part, true);
  if (first.look.holds != Holds::kImages || !first.look.fault.empty()) return listing;
  for (const auto& [name, tar] : by_class) {
    listing.parts.push_back(
        {tar->part.name, static_cast<int>(listing.classes.size()), tar->part.extent});
    listing.classes.push_back(name);
  }
  return listing;
}

Listing Archives::within(Archive& outer) const {
  std::vector<Part> members;
  std::set<fs::path> folders;
  try {
    for (ByteReader file(place_.file_of(outer.part)); const auto member = next_member(file);) {
      if (!member->name.ends_with(".tar")) continue;
      members.push_back({.name = member->name, .extent = member->content});
      folders.insert(fs::path(member->name).parent_path());
    }
  } catch (const Corrupt&) {
    outer.look.fault =
        fmt::format("it is cut short or damaged after {} of its tars", members.size());
    return {};
  }
  Archives inner(place_.root, outer.part.name, members);
  Listing listing = folders.size() == 1 ? inner.side_by_side() : Listing();
  if (listing.parts.empty())
    outer.look.fault = "the tars in it are not one for each of several classes; unpack it first";
  inner.note_unused(listing);
  return listing;
}

bool Archives::has_archived_images() const {
  return std::ranges::any_of(archives_, &Archive::has_images);
}

bool Archives::has_training_images() const {
  return std::ranges::any_of(archives_, [](const Archive& one) {
    return one.has_images() && !is_held_out(one.part.name);
  });
}

void Archives::note_unused(Listing& listing) const {
  std::set<std::string> used{listing.archive};
  if (listing.layout != Layout::kClassFolders) {
    for (const Part& part : listing.parts) used.insert(part.name);
  }
  for (const auto& [part, look] : archives_) {
    const bool is_shard = look.holds == Holds::kSamples || look.holds == Holds::kRecords;
    if (used.contains(part.name) || (is_shard && is_held_out(part.name))) continue;
    // Among tars that are read, one that has images or is damaged was likely meant to be read too.
    const bool among_tars =
        listing.layout == Layout::kClassTars || listing.layout == Layout::kWebDataset;
    if (among_tars && look.holds != Holds::kNothing && !look.fault.empty() &&
        !is_held_out(part.name)) {
      listing.leave_out(place_.name_of(part), look.fault);
    } else {
      listing.passed_over.push_back(part.name);
    }
  }
}

std::string Archives::explain() const {
  if (archives_.empty()) return "";
  const auto& [part, glance] = *std::ranges::min_element(archives_, {}, [](const Archive& one) {
    return std::pair(is_held_out(one.part.name), one.look.holds);
  });
  const Look look = glance.holds == Holds::kImages ? look_into(part, true) : glance;
  return fmt::format("{}: {}", part.name,
                     !look.fault.empty()
                         ? look.fault
                         : "its images have no labels, since it has no .cls members "
                           "and is not one of several tars named for their classes");
}

}  // namespace cnnbench::input
