#include "train/data/mask_labels.h"

#include <fmt/format.h>

#include <algorithm>

namespace wick {
namespace {

constexpr int white = 255;

void lower_to(std::atomic<std::int64_t>& least, std::int64_t value) {
  for (std::int64_t seen = least; value < seen && !least.compare_exchange_weak(seen, value);) {
  }
}

bool white_is_one(const Decoding& decoding) {
  return decoding.data.classes == 2 && decoding.ignored_label != white;
}

}  // namespace

void MaskLabels::convert(Mask& mask, std::int64_t sample) {
  std::vector<std::uint16_t>& labels = mask.samples;
  const auto is_other = [](int label) { return label != 0 && label != white; };
  if (std::ranges::any_of(labels, is_other)) lower_to(with_other_, sample);
  if (std::ranges::contains(labels, white)) {
    lower_to(with_white_, sample);
    if (white_is_one(decoding_)) std::ranges::replace(labels, white, 1);
  }
  const std::int64_t classes = decoding_.data.classes;
  const auto unknown = std::ranges::find_if(
      labels, [&](int label) { return label >= classes && label != decoding_.ignored_label; });
  if (unknown == labels.end()) return;
  throw InputError(fmt::format(
      "{}: it has the label {}, but labels must be 0 to {}, or the one in loss.ignore_index{}",
      source_.reader->mask_name(sample), *unknown, classes - 1,
      classes == 2        ? "; a mask in black and white must have no greys at its edges"
      : *unknown == white ? "; masks in black and white need a model with two outputs"
                          : ""));
}

void MaskLabels::require_one_meaning() const {
  if (with_white_ == none) return;
  const std::string has_white = source_.reader->mask_name(with_white_);
  if (white_is_one(decoding_) && with_other_ != none) {
    throw InputError(fmt::format(
        "{} has the label 255, and {} is not just 0 and 255; if 255 marks pixels to leave out, set "
        "loss.ignore_index to it, and otherwise save all masks as 0 and 1, or all as 0 and 255",
        has_white, source_.reader->mask_name(with_other_)));
  }
  if (decoding_.ignored_label == white && with_other_ == none && decoding_.use == "training") {
    throw InputError(fmt::format(
        "{}: the masks hold only 0 and 255, and loss.ignore_index leaves out 255, so there is "
        "nothing to learn; if white is a class, ignore another value, such as -100",
        source_.origin.string()));
  }
}

}  // namespace wick
