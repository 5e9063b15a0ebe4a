#include "train/whitening.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/cpu/parallel.h"
#include "backend/cpu/plain.h"
#include "train/batch/pixel_affine.h"

namespace wick {
namespace {

/// In values. Finding the eigenvectors takes the cube of this.
constexpr Index largest_patch = 256;
/// The sample of images is cut to about this many multiplications.
constexpr Index sample_work = Index{1} << 26;

using Matrix = std::vector<std::vector<double>>;

bool asks_for_whitening(const LayerConfig& layer) {
  return layer.definition.type == "conv" && layer.options.text("init") == "whiten";
}

/// Where each value of a patch lies in an image's planes, from the patch's corner.
std::vector<Index> patch_offsets(const Shape& images, const Options& conv) {
  const auto [rows, columns] = conv.pair("kernel");
  const auto [down, across] = conv.pair("dilation");
  std::vector<Index> offsets;
  for (Index cell = 0; cell < images[1] * rows * columns; ++cell) {
    const Index y = cell / columns % rows * down;
    offsets.push_back((cell / (Index{rows} * columns) * images[2] + y) * images[3] +
                      cell % columns * across);
  }
  return offsets;
}

std::vector<float> normalized_planes(const Image& image, const DataConfig& data) {
  const Index area = image.size.area();
  std::vector<float> planes(image.samples.size());
  for (Index c = 0; c < data.channels; ++c) {
    const PixelAffine normalize = PixelAffine::of(data.mean, data.deviation, c);
    for (Index i = 0; i < area; ++i) {
      planes[c * area + i] = normalize(image.samples[i * data.channels + c]);
    }
  }
  return planes;
}

/// Uncentred, over every patch of images spread evenly through the split.
Matrix second_moment(const Split& images, const DataConfig& data, const Options& conv) {
  const std::vector<Index> offsets = patch_offsets(images.shape, conv);
  const Index size = std::ssize(offsets);
  const auto positions = [&](int axis) {
    return images.shape[2 + axis] -
           Index{conv.pair("kernel")[axis] - 1} * conv.pair("dilation")[axis];
  };
  const Index rows = positions(0);
  const Index columns = positions(1);
  if (std::min(rows, columns) < 1)
    throw InputError("whitening needs images that hold a whole patch");
  const Index work = rows * columns * size * size;
  // A fixed number of shares, so that the number of threads changes no sum.
  constexpr Index shares = 32;
  const Index count = std::min(images.size(), std::max(shares, sample_work / work));

  std::vector<Matrix> sums(shares, Matrix(size, std::vector<double>(size)));
  cpu::parallel_for(shares, work, [&](Index begin, Index end) {
    std::vector<float> values(size * rows * columns);
    const auto cell = [&](Index i) { return values.data() + i * rows * columns; };
    for (Index sample = ceil_div(begin * count, shares); sample * shares < end * count; ++sample) {
      const auto planes = normalized_planes(images.image(sample * images.size() / count), data);
      for (Index line = 0; line < size * rows; ++line) {
        std::copy_n(&planes[offsets[line / rows] + line % rows * images.shape[3]], columns,
                    &values[line * columns]);
      }
      Matrix& sum = sums[sample * shares / count];
      for (Index i = 0; i < size; ++i) {
        for (Index j = 0; j <= i; ++j) sum[i][j] += cpu::dot(cell(i), cell(j), rows * columns);
      }
    }
  });
  Matrix moment(size, std::vector<double>(size));
  const auto patches = static_cast<double>(count * rows * columns);
  for (const Matrix& sum : sums) {
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j <= i; ++j) moment[j][i] = moment[i][j] += sum[i][j] / patches;
    }
  }
  return moment;
}

/// By Jacobi's rotations. It leaves the eigenvalues on the diagonal, and returns their vectors.
Matrix diagonalize(Matrix& symmetric) {
  const std::size_t size = symmetric.size();
  Matrix vectors(size, std::vector<double>(size));
  for (std::size_t i = 0; i < size; ++i) vectors[i][i] = 1;
  // The error is squared by each sweep once it is small.
  constexpr int sweeps = 12;
  for (std::size_t pair = 0; pair < sweeps * size * size; ++pair) {
    const std::size_t p = pair / size % size;
    const std::size_t q = pair % size;
    if (q <= p || std::abs(symmetric[p][q]) < 1e-13) continue;
    const double angle = std::atan(2 * symmetric[p][q] / (symmetric[p][p] - symmetric[q][q])) / 2;
    const auto turn = [cos = std::cos(angle), sin = std::sin(angle)](double& a, double& b) {
      std::tie(a, b) = std::pair(cos * a + sin * b, cos * b - sin * a);
    };
    for (std::size_t i = 0; i < size; ++i) turn(symmetric[i][p], symmetric[i][q]);
    for (std::size_t i = 0; i < size; ++i) turn(symmetric[p][i], symmetric[q][i]);
    for (std::size_t i = 0; i < size; ++i) turn(vectors[p][i], vectors[q][i]);
  }
  return vectors;
}

void assign_filters(Matrix moment, double eps, Parameter& weight) {
  const Matrix vectors = diagonalize(moment);
  const std::size_t size = moment.size();
  std::vector<std::size_t> strongest(size);
  std::ranges::iota(strongest, 0);
  std::ranges::stable_sort(strongest, std::greater{}, [&](std::size_t i) { return moment[i][i]; });

  std::vector<float> filters = weight.values();
  const std::size_t kept = std::min(size, filters.size() / size / 2);
  for (std::size_t filter = 0; filter < kept; ++filter) {
    const std::size_t i = strongest[filter];
    const double scale = 1 / std::sqrt(std::max(moment[i][i], 0.0) + eps);
    for (std::size_t cell = 0; cell < size; ++cell) {
      filters[filter * size + cell] = static_cast<float>(scale * vectors[i][cell]);
      filters[(kept + filter) * size + cell] = -filters[filter * size + cell];
    }
  }
  weight.assign(filters);
}

}  // namespace

void require_whitenable(const Config& config) {
  for (const LayerConfig& layer : config.layers) {
    if (!asks_for_whitening(layer)) continue;
    const auto require = [&](bool holds, const std::string& need) {
      if (holds) return;
      throw InputError(config.source + ": " + layer.origin + R"(: "init": "whiten" needs )" + need);
    };
    const Options& options = layer.options;
    const auto [rows, columns] = options.pair("kernel");
    require(layer.inputs.front() == network_input, "a layer that reads the images themselves");
    require(options.integer("groups") == 1 && options.integer("channels") > 1,
            "one group and at least two channels");
    require(config.data.channels * rows * columns <= largest_patch,
            "patches of at most " + std::to_string(largest_patch) + " values");
  }
}

bool whiten(const Config& config, const Split& images, Parameters& parameters) {
  for (const LayerConfig& layer : config.layers) {
    if (!asks_for_whitening(layer)) continue;
    assign_filters(second_moment(images, config.data, layer.options),
                   layer.options.number("init_eps"), *parameters.find(layer.name + ".weight"));
  }
  return std::ranges::any_of(config.layers, asks_for_whitening);
}

}  // namespace wick
