#include "hw/intel/message.h"

#include <fmt/format.h>

#include <bit>

#include "base/error.h"

namespace tachylite::intel {
namespace {

using enum MessageKind;

/// The data cache's messages, by the type in bits 18 to 14 of their descriptors.
struct PortMessage {
  SharedFunction function;
  uint8_t type;
  MessageKind kind;
  bool write;
  bool a64;
  bool floats = false;
};

constexpr SharedFunction kPort0 = SharedFunction::data_cache0, kPort1 = SharedFunction::data_cache1;

/// With 64-bit addresses, two kinds share each of some types, and a subtype tells them apart.
constexpr PortMessage kPortMessages[] = {
    {kPort0, 0x00, block, false, false},
    {kPort0, 0x01, unaligned_block, false, false},
    {kPort0, 0x03, scattered, false, false},
    {kPort0, 0x04, bytes, false, false},
    {kPort0, 0x07, fence, false, false},
    {kPort0, 0x08, block, true, false},
    {kPort0, 0x0b, scattered, true, false},
    {kPort0, 0x0c, bytes, true, false},
    {kPort1, 0x01, untyped, false, false},
    {kPort1, 0x02, atomic, false, false},
    {kPort1, 0x09, untyped, true, false},
    {kPort1, 0x10, bytes, false, true},
    {kPort1, 0x10, scattered, false, true},
    {kPort1, 0x11, untyped, false, true},
    {kPort1, 0x12, atomic, false, true},
    {kPort1, 0x14, block, false, true},
    {kPort1, 0x14, unaligned_block, false, true},
    {kPort1, 0x15, block, true, true},
    {kPort1, 0x19, untyped, true, true},
    {kPort1, 0x1a, bytes, true, true},
    {kPort1, 0x1a, scattered, true, true},
    {kPort1, 0x1b, atomic, false, false, true},
    {kPort1, 0x1d, atomic, false, true, true},
    {SharedFunction::constant_cache, 0x00, block, false, false},
    {SharedFunction::constant_cache, 0x01, unaligned_block, false, false},
    {SharedFunction::constant_cache, 0x03, scattered, false, false},
};

constexpr uint32_t kScratchBit = 1 << 18, kHeaderBit = 1 << 19;
constexpr uint32_t kSignalBarrier = 4, kDereferenceNothing = 0x10, kResinfo = 0x0a, kCommit = 1 << 5;
constexpr unsigned kFloatAtomics = 16;

bool is_float_atomic(const Message& m) { return m.kind == atomic && m.atomic >= Atomic::float_max; }

uint32_t log2_of(unsigned value) { return std::countr_zero(value | 8U); }

/// Bits 13 to 8 of a data cache message.
uint32_t control_of(const Message& m) {
  const uint32_t wide = m.channels == 16 ? 1 : 0;
  switch (m.kind) {
    case untyped: return (~m.components & 15U) | (2 - wide) << 4;
    case bytes: return log2_of(m.element_bytes) << 2 | wide << (m.a64 ? 4 : 0);
    case scattered: return m.a64 ? m.element_bytes / 4U | log2_of(m.count) << 2 | wide << 4 : 2 | wide;
    case atomic:
      return static_cast<uint32_t>(m.atomic) % kFloatAtomics | (m.a64 ? m.element_bytes / 8U : 1 - wide) << 4 |
             (m.returns ? 1 << 5 : 0);
    case fence: return kCommit;
    default: return (m.count == 1 ? 0 : log2_of(m.count) + 1) | (m.a64 && m.kind == unaligned_block ? 1 << 3 : 0);
  }
}

bool read_control(Message& m, uint32_t control, bool floats) {
  const auto bit = [&](unsigned n) { return (control >> n & 1) != 0; };
  const uint8_t size = 1 << (control >> 2 & 3);
  switch (m.kind) {
    case untyped:
      m.components = ~control & 15;
      m.channels = bit(4) ? 16 : 8;
      return m.components != 0 && bit(4) != bit(5);
    case bytes:
    case scattered:
      m.channels = bit(m.a64 ? 4 : 0) ? 16 : 8;
      if (m.a64 && (control & 3) != 0) {
        m.kind = scattered;
        m.element_bytes = bit(1) ? 8 : 4;
        m.count = size;
        return (control & 3) != 3;
      }
      m.element_bytes = m.kind == bytes ? size : 4;
      return m.element_bytes <= 4;
    case atomic:
      m.atomic = static_cast<Atomic>((control & 15) + (floats ? kFloatAtomics : 0));
      m.returns = bit(5);
      m.channels = m.a64 || bit(4) ? 8 : 16;
      m.element_bytes = m.a64 && bit(4) ? 8 : 4;
      return (control & 15) != 0 && m.atomic <= Atomic::float_compare_exchange && !(floats && m.element_bytes == 8);
    case fence: return true;
    default:
      if (m.a64 && bit(3) && !m.write) m.kind = unaligned_block;
      m.count = (control & 7) == 0 ? 1 : 1 << ((control & 7) - 1);
      return (control & 7) != 1 && (control & 7) <= 4 && !bit(4);
  }
}

/// The descriptor without its lengths.
Descriptor function_control(const Message& m) {
  switch (m.kind) {
    case scratch:
      return {kPort0, kScratchBit | (m.write ? 1U << 17 : 0) | 1U << 16 | log2_of(m.count) << 12 | (m.offset & 0xfffU)};
    case barrier: return {SharedFunction::gateway, kSignalBarrier};
    case end_of_thread:
      return {.function = SharedFunction::thread_spawner, .bits = kDereferenceNothing, .end_of_thread = true};
    case image_size:
      return {SharedFunction::sampler, m.channels / 8U << 17 | kResinfo << 12 | (m.volume ? 1U << 8 : 0) | kBindless};
    case unit: return {SharedFunction::units, m.unit};
    default:
      for (const PortMessage& row : kPortMessages) {
        if (row.kind != m.kind || row.write != (m.write && m.kind != atomic) || row.a64 != m.a64) continue;
        if (row.floats != is_float_atomic(m)) continue;
        return {row.function, uint32_t{row.type} << 14 | control_of(m) << 8 | (m.kind == fence ? 0U : m.surface)};
      }
      return {};
  }
}

std::optional<Message> read_port_message(const Descriptor& descriptor) {
  const uint32_t bits = descriptor.bits;
  if (descriptor.function == kPort0 && (bits & kScratchBit) != 0) {
    return Message{.kind = scratch,
                   .write = (bits >> 17 & 1) != 0,
                   .count = static_cast<uint8_t>(1 << (bits >> 12 & 3)),
                   .offset = static_cast<uint16_t>(bits & 0xfff)};
  }
  for (const PortMessage& row : kPortMessages) {
    if (row.function != descriptor.function || row.type != (bits >> 14 & 31)) continue;
    Message m{.kind = row.kind, .write = row.write, .a64 = row.a64};
    if (m.kind != fence) m.surface = static_cast<uint8_t>(bits);
    if (!read_control(m, bits >> 8 & 63, row.floats)) break;
    m.header = descriptor.has_header() && m.has_channels();
    return m;
  }
  return std::nullopt;
}

}  // namespace

unsigned operand_count(Atomic operation) {
  using enum Atomic;
  if (operation == increment || operation == decrement || operation == predecrement) return 0;
  return operation == compare_exchange || operation == float_compare_exchange ? 2 : 1;
}

bool Message::has_header() const { return header || (kind >= block && kind <= fence); }

unsigned Message::element_count() const {
  if (kind == image_size) return 4;
  return kind == untyped ? std::popcount(components) : kind == scattered ? count : 1;
}

unsigned Message::address_length() const {
  if (!has_channels()) return 1;
  return (header ? 1 : 0) + channels / 8 * (kind == image_size ? 3 : a64 ? 2 : 1);
}

namespace {

unsigned moved_length(const Message& m) {
  if (m.has_channels()) return m.element_count() * m.element_length();
  if (m.kind == block || m.kind == unaligned_block) return (m.count + 1) / 2;
  return m.kind == scratch ? m.count : m.kind == fence ? 1 : 0;
}

}  // namespace

unsigned Message::data_length() const {
  return kind == MessageKind::atomic ? operand_count(atomic) * element_length() : write ? moved_length(*this) : 0;
}

unsigned Message::response_length() const {
  return (kind == MessageKind::atomic ? returns : !write) ? moved_length(*this) : 0;
}

Descriptor describe(const Message& message, bool split) {
  Descriptor descriptor = function_control(message);
  const unsigned first = message.address_length() + (split ? 0 : message.data_length());
  const unsigned second = split ? message.data_length() : 0;
  descriptor.bits |= first << 25 | message.response_length() << 20 | (message.has_header() ? kHeaderBit : 0);
  descriptor.extended_bits = second << 6;

  // Whatever the descriptor cannot hold comes back different.
  const std::optional<Message> read = read_message(descriptor);
  if (!read || first > 15 || second > 15 || message.response_length() > 16 || to_text(*read) != to_text(message)) {
    fail("Gen9 has no message for this: {}", to_text(message));
  }
  return descriptor;
}

std::optional<Message> read_message(const Descriptor& descriptor) {
  const uint32_t bits = descriptor.bits;
  if (descriptor.in_register || descriptor.extended_register >= 0) return std::nullopt;
  switch (descriptor.function) {
    case SharedFunction::gateway:
      if ((bits & 7) != kSignalBarrier) return std::nullopt;
      return Message{.kind = barrier};
    case SharedFunction::thread_spawner:
      if (!descriptor.end_of_thread) return std::nullopt;
      return Message{.kind = end_of_thread};
    case SharedFunction::units: return Message{.kind = unit, .unit = static_cast<uint8_t>(bits)};
    case SharedFunction::sampler: {
      const uint8_t channels = (bits >> 17 & 3) * 8;
      if ((bits >> 12 & 31) != kResinfo || (bits & 0xff) != kBindless || (channels != 8 && channels != 16)) break;
      return Message{
          .kind = image_size, .channels = channels, .volume = (bits >> 8 & 1) != 0, .header = descriptor.has_header()};
    }
    default: return read_port_message(descriptor);
  }
  return std::nullopt;
}

Instruction send(const Message& message, std::optional<unsigned> response, unsigned addresses,
                 std::optional<unsigned> data) {
  Instruction instruction{.opcode = data ? Opcode::sends : Opcode::send, .size = message.channels};
  instruction.no_mask = message.kind == fence || message.kind == barrier || message.kind == end_of_thread;
  if (response) instruction.dst = source(*response, Type::ud, kScalar);
  instruction.src[0] = source(addresses, Type::ud, kScalar);
  if (data) instruction.src[1] = source(*data, Type::ud, kScalar);
  instruction.descriptor = describe(message, data.has_value());
  return instruction;
}

Instruction wait_for_barrier() {
  return {.opcode = Opcode::wait, .no_mask = true, .src = {special(File::notification, Type::ud)}};
}

std::string to_text(const Message& m) {
  static constexpr std::string_view kAtomics[] = {"?",     "and",    "or",   "xor",  "exchange", "inc",   "dec",
                                                  "add",   "sub",    "rsub", "imax", "imin",     "umax",  "umin",
                                                  "cmpwr", "predec", "?",    "fmax", "fmin",     "fcmpwr"};
  const std::string_view verb = m.write ? "write" : "read";
  const std::string place = m.a64                        ? "a64"
                            : m.surface == kSharedMemory ? "slm"
                            : m.surface > kBindless      ? "a32"
                                                         : fmt::format("surface {}", m.surface);
  switch (m.kind) {
    case untyped: {
      std::string letters;
      for (unsigned n = 0; n < 8; ++n) letters.append(m.components >> n & 1, "xyzw????"[n]);
      return fmt::format("{} {} {}, simd{}", place, verb, letters, m.channels);
    }
    case bytes: return fmt::format("{} {} {} bits, simd{}", place, verb, 8 * m.element_bytes, m.channels);
    case scattered:
      return fmt::format("{} {} {} x {} bits, simd{}", place, verb, m.count, 8 * m.element_bytes, m.channels);
    case atomic:
      return fmt::format("{} atomic {} {} bits{}, simd{}", place, kAtomics[static_cast<size_t>(m.atomic)],
                         8 * m.element_bytes, m.returns ? " with return" : "", m.channels);
    case block:
    case unaligned_block:
      return fmt::format("{} {} {}block of {} bytes", place, verb, m.kind == block ? "" : "unaligned ", 16 * m.count);
    case scratch:
      return fmt::format("scratch {} {} bytes at {}", verb, kRegisterBytes * m.count, kRegisterBytes * m.offset);
    case image_size: return fmt::format("size of {} image, simd{}", m.volume ? "a 3D" : "an", m.channels);
    case unit: return fmt::format("call unit {}", m.unit);
    default: return m.kind == fence ? "fence" : m.kind == barrier ? "barrier" : "end of thread";
  }
}

}  // namespace tachylite::intel
