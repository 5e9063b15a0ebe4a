#pragma once

#include "layers/group_norm/group_norm.h"
#include "layers/group_norm/images.h"

namespace wick {

/// A row is one group of one image. Its two results go to each of its channels.
struct GroupBody : VectorBody {
  const float* first;
  const float* second;
  const float* weight;
  StoreBothSums store_both;
  Index members;
  Index channels;
  Index pixels;
  float eps;
  bool of_moments;

  /// The group's variance is its channels' mean variance plus the variance of their means.
  WICK_INLINE Totals moments(Index begin, Index end) const {
    double mean = 0;
    for (Index i = begin; i < end; ++i) mean += first[i];
    mean /= static_cast<double>(members);
    double spread = 0;
    for (Index i = begin; i < end; ++i) spread += second[i] + (first[i] - mean) * (first[i] - mean);
    return {mean,
            inverse_deviation(static_cast<float>(spread / static_cast<double>(members)), eps)};
  }

  WICK_INLINE Totals weighted_means(Index begin, Index end) const {
    const double share = 1 / static_cast<double>(members * pixels);
    Totals means;
    for (Index i = begin, c = begin % channels; i < end; ++i, ++c) {
      const double factor = weight != nullptr ? share * weight[c] : share;
      means += {factor * first[i], factor * second[i]};
    }
    return means;
  }

  WICK_INLINE void operator()(Nothing /*constants*/, Nothing /*fetched*/, Index group,
                              Index /*c*/) const {
    const Index begin = group * members;
    const Index end = begin + members;
    const Totals results = of_moments ? moments(begin, end) : weighted_means(begin, end);
    for (Index i = begin; i < end; ++i) store_both(i, results);
  }
};

template <class Vectors>
Kernel make_kernel(const GroupNorm& op, const KernelRequest& request) {
  using Pass = GroupNorm::Pass;
  const Index images = op.shape.nchw()[0];
  const Index channels = op.shape.channels();
  const Index pixels = op.shape.rows() / images;
  const ImageColumns layout{Divisor(channels), pixels};
  const TensorType extent{{pixels, images * channels}, request.inputs[0].dtype};
  const auto map = [&](auto make_body) {
    return Vectors::map(request, extent, make_body, channels);
  };
  const auto sum = [&](auto make_body) {
    return Vectors::sum(request, extent, make_body, channels);
  };

  switch (op.pass) {
    case Pass::channel_moments:
      return sum([=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
        return MomentsBody<T, V, ImageColumns>{
            b.in<T>(0),
            layout,
            {b.out<float>(0), b.out<float>(1), 1 / static_cast<double>(pixels)}};
      });
    case Pass::forward:
      return map([=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
        return GroupNormBody<T, V>{{}, {layout, b}, b.in<float>(3), b.in<float>(4), b.out<T>(0)};
      });
    case Pass::channel_sums:
      return sum([=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
        return ImageSumsBody<T, V>{{{layout, b}, b.in<T>(3)}, {b.out<float>(0), b.out<float>(1)}};
      });
    case Pass::input_gradient:
      return map([=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
        return GroupGradientBody<T, V>{
            {{layout, b}, b.in<T>(6)}, b.in<float>(3), b.in<float>(4), b.in<float>(5), b.out<T>(0)};
      });
    default:
      return Vectors::map(request, {{images * op.groups, 1}, DType::f32},
                          [=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
                            const bool of_moments = op.pass == Pass::group_moments;
                            return GroupBody{{},
                                             b.in<float>(0),
                                             b.in<float>(1),
                                             of_moments ? nullptr : b.in<float>(2),
                                             {b.out<float>(0), b.out<float>(1)},
                                             channels / op.groups,
                                             channels,
                                             pixels,
                                             op.eps,
                                             of_moments};
                          });
  }
}

}  // namespace wick
