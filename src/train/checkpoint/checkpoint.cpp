#include "train/checkpoint/checkpoint.h"

#include <ranges>

#include <fmt/format.h>

#include "core/backend.h"
#include "core/host_values.h"
#include "io/file.h"
#include "ranks/communicator.h"
#include "train/agreement.h"
#include "train/log.h"
#include "train/model_file.h"

namespace wick {
namespace {

constexpr const char* format_version = "1";

std::string state_name() { return std::string(run_prefix) + "state.json"; }

/// Others are kept as their bytes.
bool fits_fp32(DType dtype) {
  return dtype == DType::f32 || dtype == DType::bf16 || dtype == DType::f16;
}

StoredTensor stored(const Parameter& tensor, const void* bytes) {
  const TensorType& type = tensor.master.type();
  if (!fits_fp32(type.dtype)) return stored_bytes({static_cast<const char*>(bytes), type.bytes()});
  return {(tensor.file_shape.rank() > 0 ? tensor.file_shape : type.shape).sizes(),
          host_values(type, bytes)};
}

Safetensors read_together(const std::filesystem::path& path, const Ranks& ranks) {
  if (ranks.count() == 1) return read_safetensors(path);
  std::string bytes;
  on_leader(ranks, [&] { bytes = read_file(path, std::numeric_limits<std::int64_t>::max()); });
  bytes = text_of(ranks, std::move(bytes));
  return read_safetensors(std::as_bytes(std::span(bytes)), path.string());
}

}  // namespace

NamedTensors beside_model(NamedTensors tensors, const std::string& group) {
  for (Parameter& tensor : tensors) tensor.name.insert(0, std::string(run_prefix) + group);
  return tensors;
}

Checkpoint::Checkpoint(const std::filesystem::path& path, const Ranks& ranks)
    : name_(path.string()), file_(read_together(path, ranks)) {
  const auto version = file_.metadata.find(checkpoint_key);
  if (version != file_.metadata.end() && version->second != format_version) {
    throw InputError(
        fmt::format("{}: the checkpoint's version is {}, but this wick reads only version {}",
                    name_, version->second, format_version));
  }
  require_intact(file_, name_);
  if (version == file_.metadata.end() || !file_.tensors.contains(state_name())) {
    throw InputError(name_ + ": this is a model, but not a checkpoint");
  }
  state_ = parse_run_state(file_.tensors.at(state_name()).bytes, name_);
}

const std::string& Checkpoint::config_text() const { return file_.metadata.at(config_key); }

void Checkpoint::restore(NamedTensors tensors) const {
  for (Parameter& tensor : tensors) {
    const auto found = file_.tensors.find(tensor.name);
    if (found == file_.tensors.end()) {
      throw InputError(name_ + ": the tensor " + tensor.name + " is missing");
    }
    const auto& [shape, values, dtype, bytes] = found->second;
    const TensorType& type = tensor.master.type();
    if (fits_fp32(type.dtype) && std::ssize(values) == type.shape.elements()) {
      tensor.assign(values);
    } else if (!fits_fp32(type.dtype) && bytes.size() == type.bytes()) {
      tensor.master.write(std::as_bytes(std::span(bytes)));
    } else {
      throw InputError(name_ + ": the tensor " + tensor.name + " must be " + type.str());
    }
  }
}

CheckpointWriter::CheckpointWriter(std::filesystem::path path, Model& model, NamedTensors state)
    : path_(std::move(path)),
      device_(model.parameters().device()),
      metadata_(model_metadata(model.config(), model.parameters().compute_dtype())),
      tensors_(std::move(state)) {
  metadata_[checkpoint_key] = format_version;
  tensors_.append_range(model.parameters().all());
  for (const Parameter& tensor : tensors_) {
    offsets_.push_back(offsets_.back() + align_buffer(tensor.master.type().bytes()));
  }
}

bool CheckpointWriter::has_rested(double seconds) {
  if (writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    return false;
  }
  wait();
  return resting_.seconds() >= seconds;
}

void CheckpointWriter::snapshot() {
  wait();
  if (!snapshot_) snapshot_ = make_snapshot(device_, offsets_.back());
  for (const auto [tensor, offset] : std::views::zip(tensors_, offsets_)) {
    snapshot_->copy(offset, tensor.master.data(), tensor.master.type().bytes());
  }
}

void CheckpointWriter::write(RunState state, NamedTensors on_host) {
  const std::span<const std::byte> buffer = snapshot_->bytes();
  writing_ = std::async(
      std::launch::async, [this, buffer, state = std::move(state), on_host = std::move(on_host)] {
        Safetensors file{metadata_, {{state_name(), stored_bytes(to_json(state))}}};
        for (const auto [tensor, offset] : std::views::zip(tensors_, offsets_)) {
          file.tensors[tensor.name] = stored(tensor, &buffer[offset]);
        }
        for (const Parameter& tensor : on_host) {
          file.tensors[tensor.name] = stored(tensor, tensor.master.data());
        }
        write_model_file(path_, std::move(file));
        stored_step_ = state.step;
      });
}

void CheckpointWriter::wait() {
  if (!writing_.valid()) return;
  writing_.get();
  resting_ = {};
  log(LogLevel::debug, fmt::format("the checkpoint of step {} is on the disk", stored_step_));
}

std::int64_t CheckpointWriter::stored_step() {
  if (writing_.valid()) writing_.wait();
  return stored_step_;
}

}  // namespace wick
