#include "engine/data/webdataset.hpp"

#include <algorithm>
#include <utility>

#include "base/lines.hpp"
#include "base/text.hpp"
#include "engine/data/file_names.hpp"

namespace cnnbench::input {
namespace {

bool is_label_name(std::string_view name) { return name.ends_with(".cls"); }

/// `7.cam0.jpg` goes with `7.cls`, but `shot.1.jpg` does not go with `shot.2.cls`.
bool goes_with(const std::string& name, const std::string& stem) {
  const std::string own = sample_stem(name) + ".";
  return own.starts_with(stem + ".") || (stem + ".").starts_with(own);
}

class TarShard final : public Shard {
 public:
  explicit TarShard(const fs::path& path) : path_(path), file_(path) {}

  bool next(Sample& sample, bool wanted) override {
    Members members;
    while (!members.image && !members.label) {
      sample.name = fmt::format("{}: byte {}", path_.string(), header_at_);
      if (failure_) throw Corrupt("{}", *std::exchange(failure_, std::nullopt));
      if (!member_) member_ = next_member(file_);
      if (!member_) return false;
      members = take_neighbours();
    }
    sample.name = fmt::format("{}: {}", path_.string(), members.stem);
    if (!wanted) return true;
    if (!members.image || !members.label) {
      if (pairing().has_pair(members.stem)) throw LeftOut("{}", kOutOfOrder);
      throw LeftOut("it has no {}", members.image ? ".cls of its own" : "image");
    }
    std::string label;
    read_member(file_, *members.label, label);
    const auto number = parse_integer(trim(decode_text(label)));
    if (!number) throw LeftOut("its .cls is {}, not a whole number", quote(label));
    read_member(file_, *members.image, sample.bytes);
    sample.label = *number;
    return true;
  }

 private:
  struct Members {
    std::string stem;
    std::optional<TarMember> image{};
    std::optional<TarMember> label{};
  };

  Members take_neighbours() {
    Members members{sample_stem(member_->name)};
    std::optional<TarMember> other_image;  // beside a JPEG it is a mask or the like
    while (member_ && goes_with(member_->name, members.stem)) {
      if (is_other_image_name(member_->name)) other_image = member_;
      if (const bool is_image = is_image_name(member_->name);
          is_image || is_label_name(member_->name)) {
        auto& place = is_image ? members.image : members.label;
        if (place) break;
        place = member_;
      }
      member_.reset();
      try {
        header_at_ = file_.position();
        member_ = next_member(file_);
      } catch (const Corrupt& error) {
        failure_ = error.what();  // what came before it may be whole
      }
    }
    if (!members.image) members.image = other_image;
    return members;
  }

  const Pairing& pairing() {
    if (pairing_) return *pairing_;
    pairing_.emplace();
    try {
      for (ByteReader file(path_); const auto member = next_member(file);)
        pairing_->add(member->name);
    } catch (const Corrupt&) {
      return *pairing_;  // `next` reports the damage when it gets there
    }
    return *pairing_;
  }

  fs::path path_;
  ByteReader file_;
  std::uint64_t header_at_ = 0;
  std::optional<TarMember> member_;
  std::optional<std::string> failure_;
  std::optional<Pairing> pairing_;  ///< of the whole shard, once a sample has lacked a member
};

}  // namespace

std::unique_ptr<Shard> open_webdataset(const fs::path& path) {
  return std::make_unique<TarShard>(path);
}

std::string to_tar_members(const Sample& sample) {
  return tar_member(sample.name + ".cls", std::to_string(sample.label)) +
         tar_member(sample.name + ".jpg", sample.bytes);
}

std::string sample_stem(const std::string& name) {
  const std::size_t first_dot = name.find('.', name.rfind('/') + 1);
  if (first_dot == std::string::npos) return name;
  const std::size_t digit = name.find_last_of("0123456789", name.rfind('.'));
  return name.substr(
      0, digit == std::string::npos || digit < first_dot ? first_dot : name.find('.', digit));
}

void Pairing::add(const std::string& name) {
  const bool is_label = is_label_name(name);
  if (!is_label && !is_image_name(name) && !is_other_image_name(name)) return;
  labels_ += is_label ? 1 : 0;
  surplus_[sample_stem(name)] += is_label ? -1 : 1;
  const bool completes = !unpaired_.empty() && is_label_name(unpaired_) != is_label &&
                         goes_with(name, sample_stem(unpaired_));
  neighbours_ += completes ? 1 : 0;
  unpaired_ = completes ? "" : name;
}

bool Pairing::has_pair(const std::string& stem) const {
  const auto found = surplus_.find(stem);
  return found != surplus_.end() && found->second == 0;
}

bool Pairing::is_out_of_order() const {
  return std::ranges::count(surplus_, 0, &decltype(surplus_)::value_type::second) > 2 * neighbours_;
}

}  // namespace cnnbench::input
