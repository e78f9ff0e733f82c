#pragma once

#include "engine/data/listing.hpp"

namespace cnnbench::input {

/// The shards and tars of a folder, sorted by what they hold. It reads only a few headers of one
/// tar among those whose names differ just in their digits.
class Archives {
 public:
  Archives(const fs::path& folder, const std::vector<std::string>& names);

  /// TFRecord or WebDataset shards, of any split. Throws `UnavailableError` if there are both.
  Listing shards() const;
  /// Tars that may be shards whose start is damaged.
  Listing unreadable() const;
  /// Class tars side by side, or within one tar: whichever has the most classes.
  Listing class_tars();

  /// Whether any has images, or for the second any that is not held out by its name.
  bool has_archived_images() const;
  bool has_training_images() const;
  /// Notes in `listing` the archives that it does not use.
  void note_unused(Listing& listing) const;
  /// Names the likeliest archive, and why it gives no labelled images. Empty if there is none.
  std::string explain() const;

 private:
  enum class Holds {
    kImages,
    kTars,
    kNothing,
    kUnreadable,
    kSamples,
    kRecords
  };  // as `explain` prefers
  struct Look {
    Holds holds;
    std::string fault{};  ///< that keeps it from serving
  };
  struct Archive {
    Part part;
    Look look;

    bool has_images() const {
      return look.holds != Holds::kNothing && look.holds != Holds::kUnreadable;
    }
  };

  /// The members of the tar of class tars `name`.
  Archives(const fs::path& folder, const std::string& name, const std::vector<Part>& members);

  void add_tar(const Part& part);
  Look look_into(const Part& tar, bool thoroughly) const;
  Listing holding(Holds holds, Layout layout) const;
  Listing side_by_side();
  Listing within(Archive& outer) const;

  Listing place_;  ///< without parts
  std::vector<Archive> archives_;
  std::map<std::string, Look> by_pattern_;
};

}  // namespace cnnbench::input
