#include "io/data/cache_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "core/checksum.h"
#include "wick/error.h"

namespace wick {
namespace {

namespace fs = std::filesystem;

struct Header {
  std::uint64_t fingerprint;
  std::uint64_t checksum;
};

/// With its padding.
constexpr std::size_t header_bytes = 4096;

}  // namespace

CacheFile::CacheFile(fs::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0600)) {
  // Batches are scattered, so reading ahead would fetch only what nobody asked for.
  if (descriptor_ >= 0) posix_fadvise(descriptor_, 0, 0, POSIX_FADV_RANDOM);
}

CacheFile::~CacheFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::shared_ptr<const CacheFile> CacheFile::open_if_current(const fs::path& path,
                                                            std::uint64_t fingerprint,
                                                            std::size_t bytes) {
  auto file = std::make_shared<CacheFile>(path, O_RDONLY);
  Header header{};
  const bool is_current =
      pread(file->descriptor_, &header, sizeof header, 0) == sizeof header &&
      header.fingerprint == fingerprint &&
      lseek(file->descriptor_, 0, SEEK_END) == static_cast<off_t>(header_bytes + bytes);
  file->checksum_ = header.checksum;
  return is_current ? file : nullptr;
}

std::shared_ptr<const CacheFile> CacheFile::obtain(const fs::path& path, std::uint64_t fingerprint,
                                                   std::size_t bytes, const Fill& fill) {
  if (auto file = open_if_current(path, fingerprint, bytes)) return file;
  std::error_code ignored;
  create_directories(path.parent_path(), ignored);
  const CacheFile lock(path.string() + ".lock", O_RDWR | O_CREAT);
  lock.require(lock.descriptor_ >= 0 && flock(lock.descriptor_, LOCK_EX) == 0);
  if (auto file = open_if_current(path, fingerprint, bytes)) return file;

  // The stale one goes first, so the disk never holds both. The lock makes one name for unfinished
  // files enough, so those of killed runs do not pile up either.
  remove(path, ignored);
  auto file = std::make_shared<CacheFile>(path.string() + ".part", O_RDWR | O_CREAT | O_TRUNC);
  file->require(file->descriptor_ >= 0);
  const auto discard = [](const fs::path* part) { unlink(part->c_str()); };
  const std::unique_ptr<const fs::path, decltype(discard)> unless_renamed(&file->path_, discard);
  errno = posix_fallocate(file->descriptor_, 0, static_cast<off_t>(header_bytes + bytes));
  file->require(errno == 0);
  // The disk works while the cores decode, so that little is left to wait for at the end.
  std::jthread flusher([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
      file->flush();
    }
  });
  const bool is_filled = fill(file, [&](std::size_t offset, std::span<const std::byte> part) {
    file->write(header_bytes + offset, part);
    file->checksum_ += record_checksum(offset, part);
  });
  flusher = {};
  if (!is_filled) return nullptr;
  const Header header{fingerprint, file->checksum_};
  file->write(0, std::as_bytes(std::span(&header, 1)));
  file->flush();
  errno = file->flush_failure_;
  file->require(errno == 0 && rename(file->path_.c_str(), path.c_str()) == 0);
  return file;
}

void CacheFile::copy(std::size_t start, std::size_t size, std::span<const std::int64_t> records,
                     std::byte* target) const {
  const auto offset_of = [&](std::int64_t record) { return header_bytes + start + record * size; };
  // The disk is asked for all of the records at once.
  for (const std::int64_t record : records) {
    posix_fadvise(descriptor_, static_cast<off_t>(offset_of(record)), static_cast<off_t>(size),
                  POSIX_FADV_WILLNEED);
  }
  for (const std::int64_t record : records) {
    // Read, not mapped: the page tables for scattered records cost more the larger the file is.
    for (std::size_t done = 0; done < size;) {
      const ssize_t got = pread(descriptor_, target + done, size - done,
                                static_cast<off_t>(offset_of(record) + done));
      if (got == 0) errno = EIO;
      require(got > 0);
      done += static_cast<std::size_t>(got);
    }
    target += size;
  }
  errno = flush_failure_;
  require(errno == 0);
}

void CacheFile::flush() {
  if (fdatasync(descriptor_) != 0) flush_failure_ = errno;
}

void CacheFile::write(std::size_t position, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(position));
    require(written > 0);
    bytes = bytes.subspan(static_cast<std::size_t>(written));
    position += static_cast<std::size_t>(written);
  }
}

void CacheFile::require(bool succeeded) const {
  if (succeeded) return;
  const std::string cause = std::generic_category().message(errno);
  throw Error(path_.string() + ": cannot use the cache of decoded images: " + cause);
}

}  // namespace wick
