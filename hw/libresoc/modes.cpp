#include "hw/libresoc/modes.h"

#include <fmt/core.h>

#include <cstring>
#include <limits>

namespace tachylite::libresoc {
namespace {

using namespace meanings;

/// Whether an FPR operand holds an integer, whose bits a narrow element keeps as they are.
bool holds_integer(Opcode opcode, bool is_destination) {
  switch (opcode) {
    case Opcode::mtfpr:
    case Opcode::mffpr:
    case Opcode::lfiwax:
    case Opcode::lfiwzx:
    case Opcode::stfiwx: return true;
    default: return info(opcode).name.starts_with(is_destination ? "fcti" : "fcfid");
  }
}

double greatest_of(Precision precision) {
  if (precision == Precision::half) return kLargestHalf;
  return precision == Precision::full ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
}

}  // namespace

bool loops(const Detail& detail) {
  const Prefix& prefix = *detail.instruction->prefix;
  // A store has no destination register, so any vector operand makes it loop.
  const bool any_will_do = is_store(detail.meaning->kind) || prefix.fail_first;
  return prefix.reduce || (any_will_do ? has_vector(detail) : detail.destination.is_vector);
}

bool is_narrow_float(Opcode opcode, File file, unsigned bits, bool is_destination) {
  return file == File::fpr && bits < 64 && !holds_integer(opcode, is_destination);
}

Saturator::Saturator(const Detail& detail) {
  const Prefix& prefix = *detail.instruction->prefix;
  const bool is_signed = prefix.saturation == Saturation::is_signed;
  const auto sign_of = [&](unsigned bits) { return uint64_t{is_signed} << (bits - 1); };
  const unsigned width = operation_width(detail, prefix), bits = bits_of(prefix.destination_width);
  mask_ = low_bits(width);
  sign_ = sign_of(width);
  source_sign_ = sign_of(bits_of(prefix.source_width));
  least_ = static_cast<int64_t>(-sign_of(bits));
  greatest_ = low_bits(bits) - sign_of(bits);
  if (detail.destination.file == File::fpr && !holds_integer(detail.instruction->opcode, true)) {
    greatest_real_ = greatest_of(precision_of(detail.meaning->kind, bits));
  }
}

uint64_t Saturator::clamp_real(Element& e, uint64_t plain) const {
  const bool keeps = greatest_real_ == 0 || is_nan(plain);
  const uint64_t result =
      keeps ? plain : raw(std::clamp(real(plain), sign_ != 0 ? -greatest_real_ : 0, greatest_real_));
  e.overflow = result != plain;
  return result;
}

uint16_t failing_fields(const Prefix& prefix) {
  if (!prefix.fail_first) return 0;
  // The fields that have LT, GT, EQ and SO set.
  constexpr std::array<uint16_t, 4> kFieldsWith = {0xff00, 0xf0f0, 0xcccc, 0xaaaa};
  const auto test = static_cast<unsigned>(*prefix.fail_first) & 7;
  return (test & 1) != 0 ? kFieldsWith[test / 2] : ~kFieldsWith[test / 2];
}

AddressTerms address_terms(const Detail& detail, unsigned item) {
  const Prefix& prefix = prefix_of(*detail.instruction);
  const auto& [base, index, unused] = detail.sources;
  const bool strides = prefix.element_stride && !base.is_vector && !index.is_vector;
  const auto count = static_cast<int32_t>(item);
  if (index.file != File::none) return {0, strides ? count : 1};
  const auto displacement = static_cast<int32_t>(detail.immediates[0]);
  if (base.is_vector || prefix.post_increment) return {displacement, 0};
  return {strides ? count * displacement : displacement + count * detail.meaning->size_bytes, 0};
}

bool move_element(const Detail& detail, Context& context, uint64_t address, uint64_t& value) {
  const uint8_t size = detail.meaning->size_bytes;
  const bool stores = is_store(detail.meaning->kind);
  std::byte* bytes = context.reach(detail, address, size, stores);
  if (bytes == nullptr) {
    return stores ? context.memory.write(address, &value, size) : context.memory.read(address, &value, size);
  }
  stores ? std::memcpy(bytes, &value, size) : std::memcpy(&value, bytes, size);
  return true;
}

void fail_access(const Detail& detail, const Context& context, uint64_t address) {
  const bool stores = is_store(detail.meaning->kind);
  const bool is_read_only = stores && !context.memory.find(address).value_or(Region{}).writable;
  throw Fault{&detail,
              fmt::format("a {}-byte {} {:#x}, which is {}", detail.meaning->size_bytes,
                          stores ? "store to" : "load from", address, is_read_only ? "read-only" : "outside memory"),
              address};
}

}  // namespace tachylite::libresoc
