#include "io/image/blend.h"

#include <algorithm>
#include <array>
#include <cstring>

#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define WICK_UNDER_TSAN
#endif
#endif

// A clone is chosen while the program loads, which is too early for ThreadSanitizer.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(WICK_UNDER_TSAN)
#define WICK_WIDEST_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WICK_WIDEST_VECTORS
#endif

namespace wick::image {
namespace {

/// The bytes that are blended together, and the side of a square that is transposed.
constexpr std::size_t lanes = 32;
constexpr std::size_t square = 16;

/// Blends `Count` neighbouring words of each line. The bytes of a word are taken apart by shifts,
/// which costs less than widening them across lanes.
template <class Word, std::size_t Count>
[[gnu::always_inline]] inline void blend_words(const std::uint8_t* line, std::size_t pitch,
                                               const std::int32_t* weights, int taps,
                                               std::uint8_t* to) {
  std::int32_t sums[sizeof(Word)][Count];
  for (auto& of_byte : sums) std::fill_n(of_byte, Count, 1 << (weight_bits - 1));
  for (int tap = 0; tap < taps; ++tap, line += pitch) {
#pragma omp simd
    for (std::size_t i = 0; i < Count; ++i) {
      Word word = 0;
      std::memcpy(&word, line + i * sizeof word, sizeof word);
      for (std::size_t byte = 0; byte < sizeof word; ++byte) {
        sums[byte][i] += static_cast<std::int32_t>(word >> 8 * byte & 0xFF) * weights[tap];
      }
    }
  }
#pragma omp simd
  for (std::size_t i = 0; i < Count; ++i) {
    Word word = 0;
    for (std::size_t byte = 0; byte < sizeof word; ++byte) {
      const int value = sums[byte][i] >> weight_bits;
      const int positive = value > 0 ? value : 0;
      word |= static_cast<Word>(positive < 255 ? positive : 255) << 8 * byte;
    }
    std::memcpy(to + i * sizeof word, &word, sizeof word);
  }
}

/// `from` and `to` are lines of `length` bytes, and `from` starts at the input `first`.
WICK_WIDEST_VECTORS void blend_lines(const std::uint8_t* from, int first, std::size_t length,
                                     const Taps& taps, std::uint8_t* to) {
  const Taps::Output* const end = taps.outputs.data() + taps.outputs.size();
  for (const Taps::Output* output = taps.outputs.data(); output != end; ++output, to += length) {
    const std::uint8_t* lines = from + (output->first - first) * length;
    const std::int32_t* weights = &taps.weights[output->first_weight];
    const int count = output->count;
    std::size_t at = 0;
    for (; at + lanes <= length; at += lanes) {
      blend_words<std::uint32_t, lanes / 4>(lines + at, length, weights, count, to + at);
    }
    for (; at < length; ++at) {
      blend_words<std::uint8_t, 1>(lines + at, length, weights, count, to + at);
    }
  }
}

/// Interleaving the first half of the rows with the second, four times over, transposes them.
[[gnu::always_inline]] inline void transpose_square(const std::uint8_t* from,
                                                    std::size_t from_pitch, std::uint8_t* to,
                                                    std::size_t to_pitch) {
  using Row [[gnu::vector_size(square)]] = std::uint8_t;
  Row rows[square];
#pragma GCC unroll 16
  for (std::size_t i = 0; i < square; ++i) std::memcpy(&rows[i], from + i * from_pitch, square);
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    Row mixed[square];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < square / 2; ++i) {
      const Row a = rows[i];
      const Row b = rows[i + square / 2];
      mixed[2 * i] =
          __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      mixed[2 * i + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29,
                                                 14, 30, 15, 31);
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < square; ++i) rows[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (std::size_t i = 0; i < square; ++i) std::memcpy(to + i * to_pitch, &rows[i], square);
}

WICK_WIDEST_VECTORS void transpose(const std::uint8_t* from, std::size_t from_pitch,
                                   std::size_t rows, std::size_t columns, std::uint8_t* to) {
  if (rows < square || columns < square) {
    for (std::size_t y = 0; y < rows; ++y) {
      for (std::size_t x = 0; x < columns; ++x) to[x * rows + y] = from[y * from_pitch + x];
    }
    return;
  }
  // The last square of each side overlaps the one before.
  for (std::size_t left = 0; left < columns; left += square) {
    for (std::size_t top = 0; top < rows; top += square) {
      const std::size_t x = std::min(left, columns - square);
      const std::size_t y = std::min(top, rows - square);
      transpose_square(from + y * from_pitch + x, from_pitch, to + x * rows + y, rows);
    }
  }
}

}  // namespace

// Turned on its side, a strip of rows has whole vectors for each pixel.
Image blend_across(const Image& image, const Taps& taps, int top, int bottom) {
  Image result{{bottom - top, static_cast<int>(taps.outputs.size())}, image.channels};
  const int rows = std::min<int>(lanes, result.size.height);
  const std::size_t channels = image.channels;
  const std::size_t read = (taps.end() - taps.begin()) * channels;
  std::vector<std::uint8_t> turned(read * rows);
  std::vector<std::uint8_t> blended(result.row_length() * rows);
  for (int strip = top; strip < bottom; strip += rows) {
    const int y = std::min(strip, bottom - rows);
    transpose(image.row(y) + taps.begin() * channels, image.row_length(), rows, read,
              turned.data());
    blend_lines(turned.data(), taps.begin(), channels * rows, taps, blended.data());
    transpose(blended.data(), rows, result.row_length(), rows, result.row(y - top));
  }
  return result;
}

Image blend_down(const Image& image, const Taps& taps, int top) {
  Image result{{static_cast<int>(taps.outputs.size()), image.size.width}, image.channels};
  blend_lines(image.samples.data(), top, image.row_length(), taps, result.samples.data());
  return result;
}

}  // namespace wick::image
