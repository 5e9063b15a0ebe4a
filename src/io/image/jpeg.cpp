#include <algorithm>
#include <cstdio>
#include <memory>
#include <optional>
#include <string_view>

// jpeglib.h needs <cstdio>, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include "io/image/codecs.h"
#include "io/image/orientation.h"
#include "io/image/raster.h"

namespace wick::image {
namespace {

constexpr int exif_marker = JPEG_APP0 + 1;

/// What libjpeg's callbacks reach.
struct Client {
  ErrorTrap trap{"JPEG"};
  std::optional<Orientation> orientation;
};

ErrorTrap& trap_of(j_common_ptr jpeg) { return static_cast<Client*>(jpeg->client_data)->trap; }

[[noreturn]] void on_error(j_common_ptr jpeg) {
  if (jpeg->err->msg_code == JWRN_JPEG_EOF) trap_of(jpeg).fail(ErrorTrap::truncated);
  std::array<char, JMSG_LENGTH_MAX> reason{};
  jpeg->err->format_message(jpeg, reason.data());
  trap_of(jpeg).fail(reason.data());
}

/// libjpeg only warns when it makes up pixels for missing or damaged data.
void on_message(j_common_ptr jpeg, int level) {
  // Cameras and editors write these oddities into files whose pixels are whole.
  constexpr std::array harmless{JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_ADOBE_XFORM,
                                JWRN_NOT_SEQUENTIAL};
  if (level < 0 && !std::ranges::contains(harmless, jpeg->err->msg_code)) on_error(jpeg);
}

/// A scan of a few bytes can cost a pass over the whole picture. Encoders write about ten.
void limit_scans(j_common_ptr jpeg) {
  if (reinterpret_cast<j_decompress_ptr>(jpeg)->input_scan_number > 500) {
    trap_of(jpeg).fail("it has more than 500 progressive scans");
  }
}

/// Reads the first EXIF segment where it lies. Having libjpeg save the segments would take time by
/// the square of their number.
boolean read_exif(j_decompress_ptr jpeg) {
  Client& client = *static_cast<Client*>(jpeg->client_data);
  const std::span rest(jpeg->src->next_input_byte, jpeg->src->bytes_in_buffer);
  // The length counts its own two bytes.
  const std::size_t length = rest.size() < 2 ? 2 : std::max(2, rest[0] << 8 | rest[1]);
  if (length > rest.size()) client.trap.fail(ErrorTrap::truncated);
  constexpr std::string_view signature("Exif\0\0", 6);
  const std::string_view data(reinterpret_cast<const char*>(rest.data()) + 2, length - 2);
  if (!client.orientation && data.starts_with(signature)) {
    client.orientation =
        Orientation::from_exif(std::as_bytes(std::span(data).subspan(signature.size())));
  }
  jpeg->src->skip_input_data(jpeg, static_cast<long>(length));
  return TRUE;
}

/// Files hold the inks inverted, as Adobe's programs write them.
void inks_to_rgb(std::span<const std::uint8_t> inks, std::uint8_t* rgb) {
  for (std::size_t x = 0; x < inks.size() / 4; ++x) {
    for (std::size_t c = 0; c < 3; ++c) {
      rgb[3 * x + c] = static_cast<std::uint8_t>((inks[4 * x + c] * inks[4 * x + 3] + 127) / 255);
    }
  }
}

class JpegDecoder {
 public:
  explicit JpegDecoder(std::span<const std::byte> file) {
    jpeg_.err = jpeg_std_error(&errors_);
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
    jpeg_.client_data = &client_;
    client_.trap.run([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_.progress = &progress_;
      jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(file.data()), file.size());
      jpeg_set_marker_processor(&jpeg_, exif_marker, read_exif);
      jpeg_read_header(&jpeg_, TRUE);
    });
    require_stored_size(stored_size());
  }

  ImageInfo info() const { return {orientation().upright(stored_size()), channels()}; }

  Image decode(int least_side) {
    const Orientation turn = orientation();
    const int shorter = std::min(stored_size().height, stored_size().width);
    int shrink = least_side > 0 ? 8 : 1;
    while (shrink > 1 && shorter / shrink < least_side) shrink /= 2;
    jpeg_.scale_num = 1;
    jpeg_.scale_denom = shrink;
    const bool has_inks = jpeg_.out_color_space == JCS_CMYK;
    if (!has_inks) jpeg_.out_color_space = channels() == 1 ? JCS_GRAYSCALE : JCS_RGB;
    client_.trap.run([&] { jpeg_start_decompress(&jpeg_); });

    Image image = without_rows(
        {static_cast<int>(jpeg_.output_height), static_cast<int>(jpeg_.output_width)}, channels());
    std::vector<std::uint8_t> inks(has_inks ? std::size_t{4} * jpeg_.output_width : 0);
    // What follows the last row does not matter, so there is no jpeg_finish_decompress.
    client_.trap.run([&] {
      for (int y = 0; y < image.size.height; ++y) {
        std::uint8_t* row = grow_to_row(image, y);
        JSAMPROW target = has_inks ? inks.data() : row;
        jpeg_read_scanlines(&jpeg_, &target, 1);
        inks_to_rgb(inks, row);
      }
    });
    return turn.upright(std::move(image));
  }

 private:
  int channels() const { return jpeg_.num_components == 1 ? 1 : 3; }

  ImageSize stored_size() const {
    return {static_cast<int>(jpeg_.image_height), static_cast<int>(jpeg_.image_width)};
  }

  Orientation orientation() const { return client_.orientation.value_or(Orientation{}); }

  Client client_;
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{.progress_monitor = limit_scans};
  jpeg_decompress_struct jpeg_{};
  std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> cleanup_{
      &jpeg_, jpeg_destroy_decompress};
};

}  // namespace

ImageInfo jpeg_info(std::span<const std::byte> file) { return JpegDecoder(file).info(); }

Image decode_jpeg(std::span<const std::byte> file, int least_side) {
  return JpegDecoder(file).decode(least_side);
}

}  // namespace wick::image
