#include "train/data/decode.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/cache_folder.h"
#include "io/data/cache_file.h"
#include "io/data/parallel.h"
#include "train/data/mask_labels.h"
#include "train/log.h"

namespace wick {
namespace {

/// Raise it whenever the same files and settings would be decoded to other bytes.
constexpr int cache_version = 2;
/// A split is cached if its files or its decoded samples are larger than these.
constexpr std::int64_t quickly_decoded = 64 << 20;
constexpr std::size_t easily_held = 256 << 20;
/// Up to this size, a cache that cannot be written is done without.
constexpr std::size_t held_if_need_be = std::size_t{2} << 30;

class Decoder {
 public:
  Decoder(const Source& source, const Decoding& decoding, Findings& findings)
      : source_(source), decoding_(decoding), data_(decoding.data), findings_(findings) {
    split_.shape = data_.batch_shape(source.size());
    split_.labels = source.labels;
    split_.has_masks = source.has_masks;
    split_.name = [reader = source.reader,
                   samples = std::make_shared<std::vector<std::int64_t>>(source.samples)](
                      std::int64_t sample) { return reader->name(samples->at(sample)); };
  }

  Split run() {
    const auto& whole = source_.whole;
    if (whole && whole->shape == split_.shape && data_.crop_fraction == 1) {
      split_.store = whole->store;
      return split_;
    }
    const bool must_cache = data_.storage == "stream";
    const bool may_cache = must_cache || !source_.is_callers;
    const Stamp stamp = may_cache ? stamp_all() : Stamp{};
    if (must_cache || (may_cache && (stamp.bytes > quickly_decoded || bytes() > easily_held))) {
      try {
        split_.store = std::make_shared<SampleStore>(SampleStore{.file = into_cache(stamp.hash)});
        return split_;
      } catch (const Error& error) {
        const std::string advice = "; XDG_CACHE_HOME chooses its folder";
        if (handover_ != nullptr && handover_->arrivals->is_complete()) {
          log(LogLevel::warning, error.what() + advice);
          return split_;
        }
        if (handover_ != nullptr || bytes() > held_if_need_be) throw Error(error.what() + advice);
        log(LogLevel::warning, error.what() + advice);
      }
    }
    split_.store = into_memory();
    return split_;
  }

 private:
  std::size_t pixel_bytes() const { return split_.image_bytes() * source_.samples.size(); }
  std::size_t bytes() const { return pixel_bytes() + split_.mask_bytes() * source_.samples.size(); }

  /// Of the files, and of every setting that changes the samples or decides whether they are sound.
  Stamp stamp_all() const {
    const std::string settings = fmt::format(
        "{} {} {} {} {} {} {} {}", cache_version, split_.shape.str(), data_.resize,
        data_.crop_fraction, static_cast<int>(data_.interpolation), decoding_.reading.least_side,
        source_.has_masks ? data_.classes : 0, source_.has_masks ? decoding_.ignored_label : 0);
    std::atomic<std::uint64_t> hash = std::hash<std::string>{}(settings);
    std::atomic<std::int64_t> file_bytes = 0;
    on_all_cores(source_.size(), [&](std::int64_t i) {
      const Stamp stamp = source_.reader->stamp(source_.samples[i]);
      hash += hash_together(stamp.hash, i);
      file_bytes += stamp.bytes;
    });
    return {hash, file_bytes};
  }

  std::shared_ptr<const CacheFile> into_cache(std::uint64_t fingerprint) {
    if (cache_folder().empty()) throw Error("there is no cache for decoded images without HOME");
    std::error_code ignored;
    const std::string origin = weakly_canonical(source_.origin, ignored).string();
    const auto path = cache_folder() / "data" /
                      fmt::format("{:016x}-{}", std::hash<std::string>{}(origin), decoding_.use);
    return CacheFile::obtain(path, fingerprint, bytes(), [&](const auto& file, const auto& write) {
      log(LogLevel::info, fmt::format("decoding {} images of {} into {} ({} MiB)", source_.size(),
                                      source_.origin.string(), path.string(), bytes() >> 20));
      if (decoding_.handover) hand_over(*decoding_.handover, file);
      const bool is_sound = decode_all(write);
      if (is_sound && handover_ != nullptr) handover_->arrivals->close();
      return is_sound;
    });
  }

  void hand_over(const Handover& handover, const std::shared_ptr<const CacheFile>& file) {
    handover_ = &handover;
    split_.store =
        std::make_shared<SampleStore>(SampleStore{.file = file, .arrivals = handover.arrivals});
    handover.receive(split_);
  }

  std::shared_ptr<SampleStore> into_memory() const {
    auto store = std::make_shared<SampleStore>();
    store->pixels.resize(pixel_bytes());
    store->masks.resize((bytes() - pixel_bytes()) / sizeof(std::uint16_t));
    decode_all([&](std::size_t offset, std::span<const std::byte> part) {
      const auto target =
          offset < pixel_bytes()
              ? std::as_writable_bytes(std::span(store->pixels)).subspan(offset)
              : std::as_writable_bytes(std::span(store->masks)).subspan(offset - pixel_bytes());
      std::ranges::copy(part, target.begin());
    });
    return store;
  }

  /// Writes all images, then all masks. Returns whether every sample was sound.
  bool decode_all(const CacheFile::Write& write) const {
    std::atomic<bool> is_sound = true;
    MaskLabels labels(source_, decoding_);
    on_all_cores(source_.size(), [&](std::int64_t position) {
      if (decoding_.stop.stop_requested()) return void(is_sound = false);
      const std::int64_t i = handover_ != nullptr ? handover_->order(position) : position;
      const std::int64_t sample = source_.samples[i];
      std::optional<ImageSize> original;
      const bool has_image = findings_.attempt([&] {
        Image image = source_.reader->image(sample, decoding_.reading);
        original = image.size;
        write(i * split_.image_bytes(),
              std::as_bytes(std::span<const std::uint8_t>(fit(std::move(image), sample).samples)));
      });
      const bool has_mask = !source_.has_masks || findings_.attempt([&] {
        const Mask mask = read_mask_of(sample, original, labels);
        write(pixel_bytes() + i * split_.mask_bytes(), std::as_bytes(std::span(mask.samples)));
      });
      if (!has_image || !has_mask) return void(is_sound = false);
      if (handover_ != nullptr) handover_->arrivals->add(i);
    });
    return is_sound && findings_.attempt([&] { labels.require_one_meaning(); });
  }

  Image fit(Image image, std::int64_t sample) const {
    try {
      return prepare(std::move(image), data_);
    } catch (const InputError& error) {
      throw InputError(source_.reader->name(sample) + ": " + error.what());
    }
  }

  Mask read_mask_of(std::int64_t sample, std::optional<ImageSize> image_size,
                    MaskLabels& labels) const {
    Mask mask = source_.reader->mask(sample);
    const std::string name = source_.reader->mask_name(sample);
    if (image_size && mask.size != *image_size) {
      throw InputError(fmt::format("{}: the mask is {}, but its image is {}", name, mask.size.str(),
                                   image_size->str()));
    }
    labels.convert(mask, sample);
    return resize(mask, data_.size());
  }

  const Source& source_;
  const Decoding& decoding_;
  const DataConfig& data_;
  Findings& findings_;
  Split split_;
  /// Once the split has been handed on.
  const Handover* handover_ = nullptr;
};

}  // namespace

Split decode(const Source& source, const Decoding& decoding, Findings& findings) {
  return Decoder(source, decoding, findings).run();
}

}  // namespace wick
