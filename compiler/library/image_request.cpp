#include "compiler/library/image_request.h"

#include <bit>

#include "base/error.h"
#include "compiler/library/exchange.h"

namespace tachylite::library {
namespace {

using ir::Builder;
using ir::ImageAccess;
using ir::KernelArgument;
using ir::kU32;
using ir::Value;
using ir::Values;

constexpr uint32_t kFirstOperandWord = kSamplerAddressWord + 2;
constexpr uint8_t kFloatShape = 0x80;

constexpr std::array kSentOperands = {&ImageAccess::coordinate, &ImageAccess::compare,   &ImageAccess::bias,
                                      &ImageAccess::lod,        &ImageAccess::ddx,       &ImageAccess::ddy,
                                      &ImageAccess::offset,     &ImageAccess::min_lod,   &ImageAccess::sample,
                                      &ImageAccess::value,      &ImageAccess::comparator};
static_assert(kSentOperands.size() <= ImageRequest().shapes.size());

}  // namespace

Values build_image_request(Builder& b, const ImageOperation& operation, const ImageAccess& access) {
  ImageRequest request = {operation};
  Values operands;
  for (size_t i = 0; i < kSentOperands.size(); ++i) {
    Value* operand = access.*kSentOperands[i];
    if (operand == nullptr) continue;
    request.shapes[i] = operand->type().components | (operand->type().is_float() ? kFloatShape : 0);
    for (Value* component : b.components(operand)) operands.push_back(component);
  }
  if (kFirstOperandWord + operands.size() > abi::kExchangeWords) fail("an image operation has too many operands");

  Values header;
  for (const uint32_t word : std::bit_cast<std::array<uint32_t, kImageAddressWord>>(request))
    header.push_back(b.u32(word));
  for (Value* address : {access.image, access.sampler != nullptr ? access.sampler : b.u64(0)}) {
    for (Value* half : b.components(b.reinterpret(address, kU32.vector(2)))) header.push_back(half);
  }
  const Exchange exchange(b);
  exchange.store(0, header);
  exchange.store(kFirstOperandWord, operands);
  exchange.call(abi::Unit::image);
  Values results(4);
  for (uint32_t i = 0; i < 4; ++i) results[i] = exchange.load(kFirstOperandWord + i);
  return results;
}

std::unique_ptr<ir::Shader> build_image_answer_kernel(const ImageAnswerState& state) {
  auto kernel = ir::build_kernel([&](Builder& b) {
    Value* lane = b.invocation_index();
    Value* address = b.kernel_argument(KernelArgument::word0);
    const Exchange exchange(b, address, lane, b.u32(state.lanes));
    Value* mask = b.kernel_argument(KernelArgument::word1);
    Value* mask_half = b.u2u(state.lanes > 32 ? b.ushr(mask, b.iand(lane, 32)) : mask, kU32);
    b.if_then(b.ine(b.iand(b.ushr(mask_half, lane), 1), 0), [&] {
      ImageAccess access = {.image = b.kernel_argument(KernelArgument::word2),
                            .sampler = b.kernel_argument(KernelArgument::word3)};
      uint32_t word = kFirstOperandWord;
      for (size_t i = 0; i < kSentOperands.size(); ++i) {
        const uint8_t shape = state.request.shapes[i];
        Values components(shape & ~kFloatShape);
        for (Value*& component : components) {
          component = b.bitcast(exchange.load(word++), (shape & kFloatShape) != 0 ? ir::kF32 : kU32);
        }
        if (!components.empty()) access.*kSentOperands[i] = b.vec(components);
      }
      exchange.store(kFirstOperandWord, build_image_operation(b, state.request.operation, access,
                                                              std::bit_cast<abi::ImageKey>(state.image_key),
                                                              std::bit_cast<abi::SamplerKey>(state.sampler_key)));
    });
  });
  kernel->info.invocation_count = state.lanes;
  return kernel;
}

}  // namespace tachylite::library
