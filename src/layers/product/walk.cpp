#include "layers/product/walk.h"

namespace wick {

Walk::Walk(const Shape& shape, std::array<bool, 4> walked, const Shape& a, const Shape& b) {
  Offsets dense{1, 1};
  for (const int axis : {1, 3, 2, 0}) {
    const Index size = shape.nchw()[axis];
    const Offsets sizes{a.nchw()[axis], b.nchw()[axis]};
    const Offsets stride{sizes.a > 1 ? dense.a : 0, sizes.b > 1 ? dense.b : 0};
    dense = {dense.a * sizes.a, dense.b * sizes.b};
    if (!walked[axis] || size == 1) continue;
    length_ *= size;
    const int last = axes_ - 1;
    if (last >= 0 && stride.a == strides_[last].a * sizes_[last].value() &&
        stride.b == strides_[last].b * sizes_[last].value()) {
      sizes_[last] = Divisor(sizes_[last].value() * size);
    } else {
      sizes_[axes_] = Divisor(size);
      last_stride_ = strides_[axes_++] = stride;
    }
  }
}

}  // namespace wick
