#include <algorithm>

#include "backend/cuda/cudnn.h"
#include "backend/cuda/cudnn_calls.h"

namespace wick::cuda::cudnn {
namespace {

std::vector<cudnnBackendDescriptor_t> raw_of(const std::vector<Descriptor>& descriptors) {
  std::vector<cudnnBackendDescriptor_t> raw(descriptors.size());
  std::ranges::transform(descriptors, raw.begin(), &Descriptor::raw);
  return raw;
}

}  // namespace

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) {
  cudnnBackendDescriptor_t created = nullptr;
  check(WICK_CUDNN(cudnnBackendCreateDescriptor)(type, &created), "creating a descriptor");
  raw_ = std::shared_ptr<void>(created, WICK_CUDNN(cudnnBackendDestroyDescriptor));
}

Descriptor& Descriptor::set_raw(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                                std::int64_t count, const void* values) {
  check(WICK_CUDNN(cudnnBackendSetAttribute)(raw(), name, type, count, values),
        ("setting attribute " + std::to_string(name)).c_str());
  return *this;
}

Descriptor& Descriptor::link(cudnnBackendAttributeName_t name,
                             const std::vector<Descriptor>& parts) {
  linked_.append_range(parts);
  return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, raw_of(parts));
}

Descriptor& Descriptor::finalize() {
  check(WICK_CUDNN(cudnnBackendFinalize)(raw()), "finalizing a descriptor");
  return *this;
}

bool Descriptor::try_finalize() {
  return WICK_CUDNN(cudnnBackendFinalize)(raw()) == CUDNN_STATUS_SUCCESS;
}

std::size_t Descriptor::get_raw(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                                std::size_t most, void* values) const {
  std::int64_t count = 0;
  check(WICK_CUDNN(cudnnBackendGetAttribute)(raw(), name, type, static_cast<std::int64_t>(most),
                                             &count, values),
        ("reading attribute " + std::to_string(name)).c_str());
  return std::min(most, static_cast<std::size_t>(count));
}

std::vector<Descriptor> Descriptor::parts(cudnnBackendAttributeName_t name,
                                          cudnnBackendDescriptorType_t type,
                                          std::size_t most) const {
  // cuDNN fills descriptors that the caller has created.
  std::vector<Descriptor> found;
  while (found.size() < most) found.emplace_back(type);
  const std::size_t count =
      get_raw(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, raw_of(found).data());
  while (found.size() > count) found.pop_back();
  return found;
}

Descriptor tensor(Operand operand, const TensorType& type) {
  const auto [n, c, h, w] = type.shape.nchw();
  const cudnnDataType_t dtype = type.dtype == DType::bf16 ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT;
  constexpr std::int64_t alignment = 32;
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, std::vector{dtype})
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, {n, c, h, w})
      .set(CUDNN_ATTR_TENSOR_STRIDES, {h * w * c, 1, w * c, c})
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {static_cast<std::int64_t>(operand)})
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {alignment})
      .finalize();
}

}  // namespace wick::cuda::cudnn
