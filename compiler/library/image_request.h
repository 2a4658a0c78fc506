// Both ends of a call to the image unit: the code that asks, and the kernel that answers.
//
// A lane's exchange words are an ImageRequest, the two descriptors' addresses, and then the operands. The four words
// of the answer replace the first operands.
#pragma once

#include "compiler/library/image_operation.h"

namespace tachylite::library {

/// The same in every lane of a call.
struct ImageRequest {
  ImageOperation operation;
  /// For each operand that can be sent, its count of components and whether they are floats.
  std::array<uint8_t, 12> shapes{};
};

inline constexpr uint32_t kImageAddressWord = sizeof(ImageRequest) / 4;
/// Zero where there is no sampler.
inline constexpr uint32_t kSamplerAddressWord = kImageAddressWord + 2;

/// As `build_image_operation`, for descriptors whose keys are not known. The results are u32.
ir::Values build_image_request(ir::Builder& b, const ImageOperation& operation, const ir::ImageAccess& access);

/// All that an answering kernel is specialised on.
struct ImageAnswerState {
  ImageRequest request;
  uint64_t image_key = 0;
  uint64_t sampler_key = 0;
  uint64_t lanes = 0;
};

/// An invocation is a lane. The words are the exchange memory's address, the mask of lanes to serve, and the addresses
/// of the image and sampler descriptors that those lanes share.
std::unique_ptr<ir::Shader> build_image_answer_kernel(const ImageAnswerState& state);

}  // namespace tachylite::library
