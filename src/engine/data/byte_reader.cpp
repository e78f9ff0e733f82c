#include "engine/data/byte_reader.hpp"

#include <algorithm>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/data/sample.hpp"

namespace cnnbench::input {

ByteReader::ByteReader(const fs::path& path, Extent extent) {
  try {
    file_.emplace(path, O_RDONLY | O_NONBLOCK);  // else a pipe would hold the reader for ever
  } catch (const Error& error) {
    throw Corrupt("{}", error.what());
  }
  struct stat about {};
  if (fstat(file_->descriptor(), &about) != 0 || !S_ISREG(about.st_mode))
    throw Corrupt("it is not a plain file");
  file_size_ = about.st_size;
  select(extent);
}

void ByteReader::select(Extent extent) {
  const std::uint64_t start = std::min(extent.start, file_size_);
  extent_ = {start, std::min(extent.size, file_size_ - start)};
  position_ = 0;
}

void ByteReader::read(std::string& into, std::uint64_t count) {
  const std::uint64_t start = position_;
  skip(count);
  read_at(into, {start, count});
}

void ByteReader::read_at(std::string& into, Extent part) const {
  if (part.size > kMostSampleBytes) throw Corrupt("{} bytes are too many for an image", part.size);
  into.resize(part.size);
  for (std::uint64_t done = 0; done < part.size;) {
    const ssize_t got = pread(file_->descriptor(), &into[done], part.size - done,
                              static_cast<off_t>(extent_.start + part.start + done));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) throw Corrupt("{}", got < 0 ? last_system_error() : "it shrank while being read");
    done += got;
  }
}

void ByteReader::skip(std::uint64_t count) {
  const bool fits = count <= left();
  position_ = fits ? position_ + count : extent_.size;
  if (!fits) throw Corrupt("the file is cut short");
}

}  // namespace cnnbench::input
