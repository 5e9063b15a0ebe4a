#include "io/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <random>

namespace wick {
namespace {

std::string last_failure() { return std::generic_category().message(errno); }

/// Makes a renaming outlast a power cut, where the file system can.
void sync_folder(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

}  // namespace

std::filesystem::path resolved(const std::filesystem::path& path) {
  std::error_code failure;
  const std::filesystem::path full = weakly_canonical(absolute(path, failure), failure);
  return failure ? path : full;
}

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  // A pipe has no size, so it is measured by reading.
  std::error_code has_no_size;
  const std::uintmax_t size = file_size(path, has_no_size);
  const bool is_too_large = size > limit && !has_no_size;
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  constexpr std::size_t chunk = 1 << 16;
  for (std::size_t wanted = has_no_size ? chunk : size + 1;
       file && !is_too_large && bytes.size() <= limit; wanted = chunk) {
    const std::size_t before = bytes.size();
    bytes.resize(before + wanted);
    file.read(&bytes[before], static_cast<std::streamsize>(wanted));
    bytes.resize(before + static_cast<std::size_t>(file.gcount()));
  }
  if (is_too_large || bytes.size() > limit) {
    throw InputError(
        fmt::format("{}: the file is larger than the limit of {} MiB", path.string(), limit >> 20));
  }
  if (!file.eof()) throw InputError(path.string() + ": cannot read the file: " + last_failure());
  return bytes;
}

OutputFile::OutputFile(const std::filesystem::path& path, Mode mode, std::string name)
    : name_(name.empty() ? path.string() : std::move(name)),
      file_(std::fopen(path.c_str(), mode == Mode::must_be_new ? "abxe" : "abe"), std::fclose) {
  require(file_ != nullptr);
}

void OutputFile::append(std::string_view bytes) {
  require(bytes.empty() ||
          (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size() &&
           std::fflush(file_.get()) == 0));
}

void OutputFile::clear() { require(ftruncate(fileno(file_.get()), 0) == 0); }

void OutputFile::sync() { require(fsync(fileno(file_.get())) == 0); }

// A file system without locks fails in another way, which must not stop a run.
bool OutputFile::try_lock() {
  return flock(fileno(file_.get()), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void OutputFile::require(bool succeeded) const {
  if (!succeeded) throw WriteError(name_ + ": cannot write the file: " + last_failure());
}

bool is_unfinished(const std::filesystem::path& path, std::string_view final_name) {
  return path.extension() == ".part" && path.stem().stem() == final_name;
}

void write_atomically(const std::filesystem::path& path, const std::vector<std::string_view>& parts,
                      Durable durable) {
  const std::string partial = fmt::format("{}.{:08x}.part", path.string(), std::random_device{}());
  OutputFile file(partial, OutputFile::Mode::must_be_new, path.string());
  std::error_code failure;
  try {
    for (const std::string_view part : parts) file.append(part);
    if (durable == Durable::yes) file.sync();
    std::filesystem::rename(partial, path, failure);
    if (failure) throw WriteError(path.string() + ": cannot write the file: " + failure.message());
  } catch (const Error&) {
    std::filesystem::remove(partial, failure);
    throw;
  }
  if (durable == Durable::yes) sync_folder(path.has_parent_path() ? path.parent_path() : ".");
}

}  // namespace wick
