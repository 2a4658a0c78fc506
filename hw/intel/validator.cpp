// Gen9's restrictions on regions, types and messages, for instructions that can be encoded.
#include <algorithm>

#include "base/error.h"
#include "hw/intel/encoding.h"
#include "hw/intel/message.h"
#include "hw/intel/type_rules.h"

namespace tachylite::intel {
namespace {

/// Null where no rule is broken.
using Rule = const char*;

constexpr unsigned kFirstEndOfThreadRegister = 112;

bool is_direct(const Operand& operand) { return operand.file == File::general && !operand.indirect; }

std::span<const Operand> sources_of(const Instruction& in) { return std::span(in.src).first(in.source_count()); }

Rule placement_rule(const Operand& operand, unsigned last_offset) {
  const unsigned size = size_of(operand.type);
  if (operand.offset_bytes % size != 0) return "an operand must be aligned to its type";
  const unsigned end = operand.offset_bytes + last_offset + size;
  if (end > 2 * kRegisterBytes) return "an operand may not span more than two registers";
  if (operand.number * kRegisterBytes + end > kGeneralBytes) return "an operand may not go past r127";
  return nullptr;
}

Rule source_rule(const Instruction& in, const Operand& source) {
  if (source.file == File::immediate) return nullptr;
  if (source.file == File::null) return "a source may not be null";
  const auto [vertical, width, horizontal] = source.region;
  if (in.format() != Format::ternary && !in.is_macro()) {
    if (width > in.size) return "a region may not be wider than the execution size";
    if (vertical == Region::kAddressPerRow) {
      if (&source != &in.src[0]) return "only the first source may have an address for each row";
      return source.offset_bytes / 2 + in.size / width > 16 ? "a0 has only 16 addresses" : nullptr;
    }
    if (width == in.size && horizontal != 0 && vertical != width * horizontal) {
      return "the vertical stride of a single row must be its width times its horizontal stride";
    }
    if (width == 1 && horizontal != 0) return "a region of width 1 must have a horizontal stride of 0";
    if (in.size == 1 && vertical != 0) return "with an execution size of 1, both strides must be 0";
    if (vertical == 0 && horizontal == 0 && width != 1) return "a region whose strides are 0 must have a width of 1";
  }
  if (!is_direct(source)) return nullptr;
  for (unsigned row = 0; row < in.size && width > 1 && in.format() != Format::ternary; row += width) {
    const unsigned first = source.offset_bytes + source_offset(source, row);
    const unsigned last = source.offset_bytes + source_offset(source, row + width - 1);
    if (first / kRegisterBytes != last / kRegisterBytes) return "only the vertical stride may cross a register";
  }
  return placement_rule(source, source_offset(source, in.size - 1));
}

bool is_raw_move(const Instruction& in) {
  const Operand& source = in.src[0];
  return in.opcode == Opcode::mov && !in.saturate && !source.negate && !source.absolute &&
         size_of(source.type) == size_of(in.dst.type) && is_float(source.type) == is_float(in.dst.type);
}

Rule destination_rule(const Instruction& in) {
  const Operand& dst = in.dst;
  const unsigned size = size_of(dst.type);
  const unsigned step = size * destination_stride(dst);
  const Type type = execution_type(in);
  if (in.size * std::max(size, size_of(type)) > 2 * kRegisterBytes) {
    return "the execution size times the widest type may not be more than two registers";
  }
  if (dst.file != File::general) return nullptr;
  if (is_direct(dst)) {
    if (const Rule rule = placement_rule(dst, (in.size - 1) * step)) return rule;
  }
  if (in.size == 1) return nullptr;
  if (step == 1) return is_raw_move(in) ? nullptr : "only a move of bytes may write packed bytes";

  const bool mixes_floats = dst.type == Type::hf && type == Type::f;
  if (size < size_of(type) && !mixes_floats && !is_raw_move(in)) {
    if (step != size_of(type)) return "a destination narrower than the execution type must have that type's stride";
    if (!dst.indirect && dst.offset_bytes % step > (size == 1 ? 1 : 0)) {
      return "a destination narrower than the execution type must have that type's alignment";
    }
  }
  const bool converts_half =
      in.opcode == Opcode::mov && is_float(dst.type) != is_float(type) && (dst.type == Type::hf || type == Type::hf);
  if (converts_half && step != 4) return "a conversion between integers and halves must write at a stride of 4 bytes";
  if (is_packed_vector(in.src[0].type) && (dst.offset_bytes % 16 != 0 || step != size_of(in.src[0].type))) {
    return "a packed immediate needs a destination that is aligned to 16 bytes, with its elements' stride";
  }
  return nullptr;
}

Rule type_pair_rule(const Instruction& in) {
  using namespace type_rules;
  static constexpr const Pairs* kPairs[] = {
#define TL_EU(name, text, format, types, pipe, allows) &types,
#include "hw/intel/instructions.inc"
#undef TL_EU
  };
  const Type first = in.src[0].type;
  const Type read = first == Type::vf ? Type::f : first == Type::v ? Type::w : first == Type::uv ? Type::uw : first;
  const bool is_listed = std::ranges::any_of(*kPairs[static_cast<size_t>(in.opcode)], [&](const Pair& pair) {
    return (pair.destination & bit_of(in.dst.type)) != 0 && (pair.source & bit_of(read)) != 0;
  });
  return is_listed ? nullptr : "this operation cannot write that type from its first source's";
}

Rule source_type_rule(const Instruction& in, const Operand& source) {
  const Type type = source.type;
  const unsigned size = size_of(type);
  const unsigned dst_size = size_of(in.dst.type);
  const OpcodeInfo& row = info(in.opcode);
  if ((source.absolute || (source.negate && !row.is_logic())) && !row.permits('m')) {
    return "this operation does not take that modifier";
  }
  if (source.absolute && !is_float(type) && !is_signed(type)) return "an unsigned integer has no absolute value";
  if (is_float(type) != is_float(in.src[0].type)) return "sources may not mix integers and floats";
  if ((type == Type::df) != (in.src[0].type == Type::df)) return "sources may not mix doubles and other floats";
  if (in.dst.file != File::null && std::max(size, dst_size) == 8) {
    if (std::min(size, dst_size) == 1) return "nothing converts between bytes and 64-bit types";
    if (type == Type::hf || in.dst.type == Type::hf) return "nothing converts between halves and 64-bit types";
  }
  return nullptr;
}

Rule math_rule(const Instruction& in) {
  const bool divides = in.function >= MathFunction::idiv && in.function <= MathFunction::irem;
  if (divides && in.size > 8) return "integer division has at most 8 channels";
  for (const Operand& source : sources_of(in)) {
    if (divides && (is_float(source.type) || size_of(source.type) != 4)) return "integer division takes dwords";
    if (divides && (source.negate || source.absolute)) return "integer division takes no modifier";
    if (!divides && !is_float(source.type)) return "this function takes floats";
    if (source.type == Type::df && !in.is_macro()) return "only the macro functions take doubles";
    if (source.indirect || in.dst.indirect) return "the math unit has no indirect operands";
  }
  return nullptr;
}

Rule ternary_rule(const Instruction& in) {
  if (in.is_macro()) return in.size * size_of(in.dst.type) < 16 ? "Align16 works on 16 bytes at least" : nullptr;
  if (in.size == 1) {
    const bool is_first_of_group = in.dst.offset_bytes % 16 == 0;
    const bool depends_on_channel = !in.no_mask || in.predicate != Predicate::none || in.condition != Condition::none;
    return depends_on_channel && !is_first_of_group ? "a scalar's place in its 16 bytes chooses its channel" : nullptr;
  }
  if (in.dst.offset_bytes % 16 != 0) return "a three-source destination must be aligned to 16 bytes";
  for (const Operand& source : in.src) {
    if (source.is_scalar() && source.type == Type::df) return "Align16 cannot repeat a double";
    if (!source.is_scalar() && source.offset_bytes % 16 != 0)
      return "a three-source vector must be aligned to 16 bytes";
  }
  return nullptr;
}

Rule operation_rule(const Instruction& in) {
  const unsigned first_size = size_of(in.src[0].type);
  switch (in.opcode) {
    case Opcode::math: return math_rule(in);
    case Opcode::cmp:
    case Opcode::cmpn:
    case Opcode::csel: return in.condition == Condition::none ? "a comparison needs a condition" : nullptr;
    case Opcode::sel:
      return in.condition != Condition::none && in.predicate != Predicate::none
                 ? "sel takes a predicate or a condition, not both"
                 : nullptr;
    case Opcode::mul:
      if (is_float(in.src[0].type)) return nullptr;
      if (first_size == 8 || size_of(in.src[1].type) == 8) return "there is no multiplication of 64-bit integers";
      return first_size < 4 && size_of(in.src[1].type) == 4 && in.src[1].file != File::immediate
                 ? "the dword of a product with a narrower integer must come first"
                 : nullptr;
    default: return nullptr;
  }
}

Rule arithmetic_rule(const Instruction& in) {
  if (in.condition != Condition::none && !info(in.opcode).permits('c')) return "this operation takes no condition";
  if (in.saturate && !info(in.opcode).permits('s')) return "this operation cannot saturate";
  if (in.opcode == Opcode::csel && in.predicate != Predicate::none) return "csel takes no predicate";
  for (const Operand& source : sources_of(in)) {
    if (const Rule rule = source_rule(in, source)) return rule;
    if (const Rule rule = source_type_rule(in, source)) return rule;
    const bool is_special = source.file < File::general;
    if (is_special && &source != &in.src[0]) return "only the first source may be an architecture register";
  }
  if (const Rule rule = destination_rule(in)) return rule;
  if (in.format() == Format::ternary) {
    if (const Rule rule = ternary_rule(in)) return rule;
  }
  if (const Rule rule = operation_rule(in)) return rule;
  return type_pair_rule(in);
}

Rule message_rule(const Instruction& in) {
  const Descriptor& descriptor = in.descriptor;
  if (descriptor.end_of_thread && in.src[0].number < kFirstEndOfThreadRegister) {
    return "a thread's last message must come from r112 or above";
  }
  if (descriptor.in_register || descriptor.extended_register >= 0) return nullptr;
  const unsigned first = descriptor.payload_length();
  const unsigned second = descriptor.second_payload_length();
  const unsigned response = descriptor.response_length();
  if (first == 0) return "a message needs a payload";
  if (in.src[0].number + first > kRegisterCount || in.src[1].number + second > kRegisterCount ||
      in.dst.number + response > kRegisterCount) {
    return "a payload or a response may not go past r127";
  }
  if (second > 0 && in.src[1].file == File::null) return "a second payload needs a register";
  if (second > 0 && in.src[0].number < in.src[1].number + second && in.src[1].number < in.src[0].number + first) {
    return "the two payloads may not overlap";
  }
  const std::optional<Message> message = read_message(descriptor);
  if (!message) return nullptr;
  if (first + second < message->address_length() + message->data_length() && in.size >= message->channels) {
    return "the payload is shorter than its message";
  }
  return message->has_channels() && in.size > message->channels ? "the message has fewer channels than that" : nullptr;
}

Rule rule_of(const Instruction& in) {
  if (in.size == 0 || in.first_channel % std::max<unsigned>(in.size, 4) != 0 ||
      in.first_channel + in.size > kMaxChannels) {
    return "the first channel must be a multiple of the execution size";
  }
  const bool uses_flag =
      in.predicate != Predicate::none || (in.condition != Condition::none && in.opcode != Opcode::sel);
  if (uses_flag && in.flag % 2 * 16 + in.size > 32) return "32 channels need a whole flag register";
  if (in.computes()) return arithmetic_rule(in);
  return info(in.opcode).pipe == Pipe::send ? message_rule(in) : nullptr;
}

}  // namespace

std::optional<std::string> broken_rule(const Instruction& instruction) {
  const Rule rule = rule_of(instruction);
  return rule != nullptr ? std::optional<std::string>(rule) : std::nullopt;
}

void validate(std::span<const Instruction> code) {
  const std::vector<uint32_t> addresses = addresses_of(code);
  for (size_t n = 0; n < code.size(); ++n) {
    const Instruction& in = code[n];
    Rule rule = rule_of(in);
    if ((in.has_jip() && !std::ranges::binary_search(addresses, jip_address(in, addresses[n]))) ||
        (in.format() == Format::branch2 && !std::ranges::binary_search(addresses, addresses[n] + in.uip))) {
      rule = "no instruction starts where it jumps";
    }
    if (rule != nullptr) fail("pc {:#x}: {}: {}", addresses[n], to_text(in, addresses[n]), rule);
  }
}

}  // namespace tachylite::intel
