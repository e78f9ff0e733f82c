#include "engine/data/byte_reader.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/data/sample.hpp"

namespace cnnbench::input {

ByteReader::ByteReader(const fs::path& path) {
  try {
    file_.emplace(path, O_RDONLY | O_NONBLOCK);  // else a pipe would hold the reader for ever
  } catch (const Error& error) {
    throw Corrupt("{}", error.what());
  }
  struct stat about {};
  if (fstat(file_->descriptor(), &about) != 0 || !S_ISREG(about.st_mode))
    throw Corrupt("it is not a plain file");
  size_ = about.st_size;
}

void ByteReader::read(std::string& into, std::uint64_t count) {
  const std::uint64_t start = position_;
  skip(count);
  if (count > kMostSampleBytes) throw Corrupt("{} bytes are too many for an image", count);
  into.resize(count);
  for (std::uint64_t done = 0; done < count;) {
    const ssize_t got =
        pread(file_->descriptor(), &into[done], count - done, static_cast<off_t>(start + done));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) throw Corrupt("{}", got < 0 ? last_system_error() : "it shrank while being read");
    done += got;
  }
}

void ByteReader::skip(std::uint64_t count) {
  const bool fits = count <= left();
  position_ = fits ? position_ + count : size_;
  if (!fits) throw Corrupt("the file is cut short");
}

}  // namespace cnnbench::input
