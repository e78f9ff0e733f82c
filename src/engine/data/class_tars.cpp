#include "engine/data/class_tars.hpp"

#include <queue>

#include "base/random.hpp"
#include "engine/data/file_names.hpp"
#include "engine/data/tar.hpp"

namespace cnnbench::input {
namespace {

class ClassMix final : public Shard {
 public:
  ClassMix(const Listing& listing, const std::vector<std::uint32_t>& parts, std::uint64_t seed)
      : listing_(listing), random_(seed) {
    for (const std::uint32_t part : parts) cursors_.push({random_.between(-1, 0), part, 0});
  }

  bool next(Sample& sample, bool wanted) override {
    while (!cursors_.empty()) {
      const auto [progress, index, position] = cursors_.top();
      cursors_.pop();  // so damage costs the rest of this tar only
      const Part& part = listing_.parts[index];
      sample.name = fmt::format("{}: byte {}", listing_.name_of(part), position);
      if (!file_ || listing_.archive.empty()) file_.emplace(listing_.file_of(part));
      file_->select(part.extent);
      const auto size = static_cast<double>(file_->left());
      file_->skip(position);
      const std::optional<TarMember> image = next_image();
      if (!image && position == 0) throw LeftOut("it holds no images");
      if (!image) continue;
      // A random place within the image, or else images of one size would give a fixed round.
      const double place =
          random_.between(static_cast<double>(position), static_cast<double>(file_->position()));
      cursors_.push({place / size, index, file_->position()});
      sample.name = fmt::format("{}: {}", listing_.name_of(part), image->name);
      sample.label = part.label;
      if (wanted) read_member(*file_, *image, sample.bytes);
      return true;
    }
    return false;
  }

 private:
  /// The share of a tar that has been read, its part, and the position of its next header.
  using Cursor = std::tuple<double, std::uint32_t, std::uint64_t>;

  std::optional<TarMember> next_image() {
    while (auto member = next_member(*file_)) {
      if (is_any_image_name(member->name)) return member;
    }
    return std::nullopt;
  }

  const Listing& listing_;
  Random random_;
  std::priority_queue<Cursor, std::vector<Cursor>, std::greater<>> cursors_;
  std::optional<ByteReader> file_;
};

}  // namespace

std::unique_ptr<Shard> mix_class_tars(const Listing& listing,
                                      const std::vector<std::uint32_t>& parts, std::uint64_t seed) {
  return std::make_unique<ClassMix>(listing, parts, seed);
}

}  // namespace cnnbench::input
