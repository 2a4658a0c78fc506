// Where transform feedback puts each word of an output.
#include "base/bits.h"
#include "compiler/passes/io_locations.h"
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

/// Walks one variable or block member, whose parts follow each other in the buffer.
class Capture {
 public:
  Capture(ir::FeedbackLayout& layout, uint32_t buffer, uint32_t offset_bytes)
      : layout_(layout), buffer_(buffer), offset_bytes_(offset_bytes) {}

  /// `skipped` counts the words of the array elements before it.
  void add(const ir::DataType& type, const ir::Attributes& decorations, uint32_t skipped) {
    const auto builtin = decorations.get<ir::Builtin>(Attribute::builtin);
    const uint32_t alignment = alignment_bytes(type);
    offset_bytes_ = align_up(offset_bytes_, alignment);
    if (type.element != nullptr) {
      const uint32_t stride = builtin != ir::Builtin::none ? 1 : passes::location_count(*type.element) * 4;
      for (uint32_t index = 0; index < type.length; ++index) add(*type.element, decorations, skipped + index * stride);
    } else if (type.form == ir::DataType::Form::structure) {
      for (uint32_t index = 0; index < type.members.size(); ++index) {
        add(*type.members[index].type, passes::member_decorations(type, decorations, index), skipped);
      }
      offset_bytes_ = align_up(offset_bytes_, alignment);
    } else {
      const uint32_t first =
          builtin != ir::Builtin::none ? passes::builtin_words(builtin).first : passes::first_word(decorations);
      for (uint32_t word = 0; word < type.value.components * alignment / 4; ++word) add_word(first + skipped + word);
    }
  }

 private:
  static uint32_t alignment_bytes(const ir::DataType& type) {
    if (type.element != nullptr) return alignment_bytes(*type.element);
    uint32_t alignment = type.value.bits == 64 ? 8 : 4;
    for (const ir::Member& member : type.members) alignment = std::max(alignment, alignment_bytes(*member.type));
    return alignment;
  }

  void add_word(uint32_t word) {
    if (word >= ir::kRecordWords) fail("a captured output lies past the {} locations", ir::kMaxLocations);
    if (offset_bytes_ > UINT16_MAX) fail("an output is captured at offset {}, which is too far", offset_bytes_);
    layout_.places[word] = {static_cast<uint16_t>(buffer_ + 1), static_cast<uint16_t>(offset_bytes_)};
    offset_bytes_ += 4;
  }

  ir::FeedbackLayout& layout_;
  uint32_t buffer_;
  uint64_t offset_bytes_;
};

/// Each element of an array of blocks goes to the next buffer: `element` says which this is.
void capture(ir::FeedbackLayout& layout, const ir::DataType& type, const Decorations& decorations,
             const ir::Attributes& attributes, uint32_t element, uint32_t skipped) {
  const std::optional<uint32_t> offset = decorations.find(spv::DecorationOffset);
  if (!offset) return;
  const uint64_t buffer = uint64_t{decorations.find(spv::DecorationXfbBuffer).value_or(0)} + element;
  if (buffer >= ir::kMaxFeedbackBuffers) fail("there is no transform feedback buffer {}", buffer);
  layout.streams[buffer] = attributes.get(Attribute::stream);
  if (const auto stride = decorations.find(spv::DecorationXfbStride)) layout.stride_bytes[buffer] = *stride;
  Capture(layout, buffer, *offset).add(type, attributes, skipped);
}

}  // namespace

void read_feedback(Reader& r, const Instruction& variable) {
  const Type& pointer = *r.object(variable.result).type;
  r.spend_on(*pointer.element);
  const Decorations& decorations = r.module.decorations(variable.result);
  const ir::Attributes attributes = interface_attributes(decorations);
  ir::FeedbackLayout& layout = r.shader.info.feedback;

  const Type& block = pointer.element->without_arrays();
  bool members_have_offsets = false;
  if (r.module.decorations(block.id).has(spv::DecorationBlock)) {
    for (uint32_t index = 0; index < block.members.size(); ++index) {
      members_have_offsets |= r.module.decorations(block.id, index).has(spv::DecorationOffset);
    }
  }
  if (!members_have_offsets) return capture(layout, *pointer.leaf.pointee, decorations, attributes, 0, 0);

  const ir::DataType* structure = pointer.leaf.pointee;
  uint32_t elements = 1;
  for (; structure->element != nullptr; structure = structure->element) elements *= structure->length;
  for (uint32_t index = 0; index < block.members.size(); ++index) {
    const Decorations& own = r.module.decorations(block.id, index);
    if (!own.has(spv::DecorationOffset)) continue;
    Decorations member;
    for (const auto decoration : {spv::DecorationOffset, spv::DecorationXfbBuffer, spv::DecorationXfbStride}) {
      const std::optional<uint32_t> number = (own.has(decoration) ? own : decorations).find(decoration);
      if (number) member.set(decoration, *number);
    }
    for (uint32_t element = 0; element < elements; ++element) {
      capture(layout, *structure->members[index].type, member,
              passes::member_decorations(*structure, attributes, index), element,
              element * passes::location_count(*structure) * 4);
    }
  }
}

}  // namespace tachylite::spirv
