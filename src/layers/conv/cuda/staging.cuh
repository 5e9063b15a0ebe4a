#pragma once

// What the direct kernels do in shared memory. Offsets are in bytes from its aligned start.

#include "backend/cuda/tensor_cores.cuh"
#include "layers/conv/cuda/direct.h"

namespace wick::cuda {

class Shared {
 public:
  __device__ Shared() : start_(shared_memory<unsigned char>()) {
    start_ += -shared_address(start_) % operand_slack;
  }

  template <class T>
  __device__ T& at(int offset) const {
    return *reinterpret_cast<T*>(start_ + offset);
  }
  __device__ std::uint32_t address(int offset) const { return shared_address(start_) + offset; }

  __device__ void clear(int offset, int bytes) const {
    for (int i = threadIdx.x * 16; i < bytes; i += blockDim.x * 16) at<uint4>(offset + i) = {};
  }

  /// Eight elements, of which the first `valid` are read and the rest are zero.
  __device__ void stage_eight(int offset, const BFloat16* source, int valid, bool aligned) const {
    if (aligned) return copy_async<16>(address(offset), source, valid > 0);
    Packed<std::uint16_t, 8> eight{};
    each<8>([&](int i) {
      if (i < valid) eight.items[i] = source[i].bits;
    });
    at<Packed<std::uint16_t, 8>>(offset) = eight;
  }

  /// A left operand, element by element: that of row r and column c lies at rows[r] + columns[c],
  /// where the lane gives its two rows and four columns in the order of `Fragment`.
  __device__ Fragment gather(int2 rows, int4 columns) const {
    const auto pair = [&](int row, int low, int high) {
      return __byte_perm(at<std::uint16_t>(row + low), at<std::uint16_t>(row + high), 0x5410);
    };
    return {pair(rows.x, columns.x, columns.y), pair(rows.y, columns.x, columns.y),
            pair(rows.x, columns.z, columns.w), pair(rows.y, columns.z, columns.w)};
  }

 private:
  unsigned char* start_;
};

/// Where column `column` of a fragment goes in a table, so that a lane's four are neighbours.
__device__ __forceinline__ int fragment_order(int column) {
  return (column & ~14) | (column & 6) << 1 | (column & 8) >> 2;
}

template <int Unit>
__device__ __forceinline__ void stage_lines(const Tiling& tiling, const Shared& shared, int patch,
                                            const BFloat16* input, Tiling::Lines lines, int warp,
                                            int warps) {
  const PatchLayout& layout = tiling.patch;
  const int row_elements = tiling.input.width * tiling.input.channels;
  for (int line = warp; line < lines.count; line += warps) {
    const auto [sheet, padded_y] = tiling.sheet_lines.divide(lines.first + line);
    const auto [image, strip] = tiling.strips.divide(sheet);
    const int y = padded_y - tiling.padding_y;
    const bool inside = sheet < tiling.sheets && y >= 0 && y < tiling.input.height;
    const unsigned readable = inside ? row_elements : 0;
    const BFloat16* row = input + (inside ? (image * tiling.input.height + y) * row_elements : 0);
    const int left = strip * tiling.strip_width.value() * tiling.stride_x - tiling.padding_x;
    const int start = left * tiling.input.channels - layout.lead;
    const int target = patch + line * layout.line_bytes;
#pragma unroll 4
    for (int i = threadIdx.x % warp_size; i < layout.line_units; i += warp_size) {
      const unsigned element = start + i * Unit;
      const bool valid = element < readable;
      const int offset = target + i * 2 * Unit + layout.pixel_units.divide(i).quotient * layout.gap;
      if constexpr (Unit == 1) {
        shared.at<std::uint16_t>(offset) = valid ? row[element].bits : 0;
      } else {
        copy_async<2 * Unit>(shared.address(offset), row + (valid ? element : 0), valid);
      }
    }
  }
}

/// Starts copying a tile's patch, one line to a warp. The channels that pad a pixel are not
/// written.
__device__ __forceinline__ void stage_patch(const Tiling& tiling, const Shared& shared, int patch,
                                            const BFloat16* input, Tiling::Lines lines, int warp,
                                            int warps) {
  if (tiling.patch.unit == 8)
    return stage_lines<8>(tiling, shared, patch, input, lines, warp, warps);
  if (tiling.patch.unit == 2)
    return stage_lines<2>(tiling, shared, patch, input, lines, warp, warps);
  stage_lines<1>(tiling, shared, patch, input, lines, warp, warps);
}

__device__ __forceinline__ bool has_padded_channels(const FilterWalk& filter) {
  return filter.channels != filter.padded_channels.value();
}

/// The thread's warp, in a way that lets the compiler see that it is the same for all lanes.
__device__ __forceinline__ int warp_index() {
  return __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
}

/// Calls `make` with the block width and whether the filter is gathered, as types.
template <class Make>
Kernel with_width_and_loader(int width, bool gathered, Make make) {
  const auto with_loader = [&](auto n) {
    return gathered ? make(n, std::true_type{}) : make(n, std::false_type{});
  };
  if (width == 16) return with_loader(std::integral_constant<int, 16>{});
  if (width == 32) return with_loader(std::integral_constant<int, 32>{});
  return with_loader(std::integral_constant<int, 64>{});
}

}  // namespace wick::cuda
