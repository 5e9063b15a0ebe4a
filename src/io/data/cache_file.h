#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>

namespace wick {

/// Decoded samples on the disk. A cache is replaced whole, so one that is open never changes.
class CacheFile {
 public:
  /// Writes bytes at an offset, from any thread.
  using Write = std::function<void(std::size_t offset, std::span<const std::byte> bytes)>;
  /// Returns whether it wrote all. The file can be read at once where it has been written.
  using Fill = std::function<bool(const std::shared_ptr<const CacheFile>&, const Write&)>;

  /// Opens the cache at `path` if it has this fingerprint and size. Otherwise `fill` writes a new
  /// one, which takes the old one's place; if `fill` returns false, so does nothing, and the result
  /// is null. Of several processes, one fills and the others wait. Throws Error if it cannot write.
  static std::shared_ptr<const CacheFile> obtain(const std::filesystem::path& path,
                                                 std::uint64_t fingerprint, std::size_t bytes,
                                                 const Fill& fill);

  CacheFile(std::filesystem::path path, int flags);
  CacheFile(const CacheFile&) = delete;
  CacheFile& operator=(const CacheFile&) = delete;
  ~CacheFile();

  /// Copies records of `size` bytes, which are numbered from the offset `start`, one after another.
  void copy(std::size_t start, std::size_t size, std::span<const std::int64_t> records,
            std::byte* target) const;
  /// The sum of `record_checksum` over all that was written.
  std::uint32_t checksum() const { return checksum_; }

 private:
  static std::shared_ptr<const CacheFile> open_if_current(const std::filesystem::path& path,
                                                          std::uint64_t fingerprint,
                                                          std::size_t bytes);
  void flush();
  void write(std::size_t position, std::span<const std::byte> bytes) const;
  /// Throws the error in errno.
  void require(bool succeeded) const;

  std::filesystem::path path_;
  int descriptor_;
  std::atomic<std::uint32_t> checksum_ = 0;
  /// The errno of a flush that failed, after which what is read may not be what was written.
  std::atomic<int> flush_failure_ = 0;
};

}  // namespace wick
