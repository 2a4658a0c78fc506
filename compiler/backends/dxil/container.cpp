// The DXBC container. Its parts repeat the metadata, for the runtime, which does not read bitcode.
#include <algorithm>
#include <map>
#include <tuple>

#include "base/bits.h"
#include "compiler/backends/dxil/program.h"

namespace tachylite::dxil {
namespace {

using ir::Builtin;
using ir::Stage;

/// Little-endian fields.
struct Bytes : std::vector<uint8_t> {
  void u8s(std::initializer_list<size_t> fields) {
    for (const size_t field : fields) push_back(field);
  }
  void u32s(std::initializer_list<size_t> fields) {
    for (const size_t field : fields) u8s({field, field >> 8, field >> 16, field >> 24});
  }
  void append(std::span<const uint8_t> more) { insert(end(), more.begin(), more.end()); }
  void text(std::string_view letters) { insert(end(), letters.begin(), letters.end()); }
  /// Gives its offset.
  size_t string(std::string_view letters) {
    const size_t offset = size();
    text(letters);
    push_back(0);
    return offset;
  }
  void pad() { resize(align_up(size(), sizeof(uint32_t))); }
};

uint32_t stage_number(Stage stage) { return stage == Stage::fragment ? 0 : stage == Stage::vertex ? 1 : 5; }
uint32_t type_number(ComponentType type) { return type == ComponentType::u32 ? 1 : type == ComponentType::i32 ? 2 : 3; }

Bytes feature_part(const Program& program) {
  uint64_t requirements = 0;
  for (const Feature& feature : program.features) requirements |= feature.requirements;
  Bytes part;
  part.u32s({requirements, requirements >> 32});
  return part;
}

Bytes signature_part(const Signature& signature, bool is_output) {
  constexpr size_t kHeaderBytes = 8;
  constexpr size_t kElementBytes = 32;
  std::vector<Element> elements = signature.elements();
  Bytes names;
  std::map<std::string_view, size_t> offsets;
  for (const Element& element : elements) {
    if (offsets.contains(element.semantic.name)) continue;
    offsets[element.semantic.name] =
        kHeaderBytes + elements.size() * kElementBytes + names.string(element.semantic.name);
  }
  std::ranges::sort(elements, {}, [&](const Element& element) {
    return std::tuple(element.row.value_or(UINT32_MAX), offsets[element.semantic.name]);
  });

  Bytes part;
  part.u32s({elements.size(), kHeaderBytes});
  for (const Element& element : elements) {
    const uint32_t used = element.used_mask << element.first_column;
    part.u32s({0, offsets[element.semantic.name], element.semantic_index, element.semantic.system_value,
               type_number(element.type), element.row.value_or(UINT32_MAX)});
    // An input says what it always reads, and an output what it never writes.
    part.u8s({low_bits(element.columns) << element.first_column, is_output ? ~used & 0xf : used, 0, 0});
    part.u32s({0});
  }
  part.append(names);
  part.pad();
  return part;
}

/// Version 2 of the run-time information.
Bytes runtime_info(const Program& program) {
  constexpr size_t kStageInfoBytes = 16;
  const ir::ShaderInfo& info = program.info;
  Bytes bytes;
  if (info.stage == Stage::vertex) bytes.push_back(program.outputs.has(Builtin::position) ? 1 : 0);
  if (info.stage == Stage::fragment) {
    bytes.push_back(program.outputs.has(Builtin::frag_depth) ? 1 : 0);
    bytes.push_back(program.inputs.has(Builtin::sample_id) ? 1 : 0);
  }
  bytes.resize(kStageInfoBytes);
  // Any size of wave will do.
  bytes.u32s({0, UINT32_MAX});
  bytes.u8s({stage_number(info.stage), 0, 0, 0});
  bytes.u8s({program.inputs.elements().size(), program.outputs.elements().size(), 0, program.inputs.row_count()});
  bytes.u8s({program.outputs.row_count(), 0, 0, 0});
  for (const uint32_t threads : info.workgroup_size) bytes.u32s({info.stage == Stage::compute ? threads : 0});
  return bytes;
}

void add_bindings(Bytes& part, const std::deque<Range>& ranges) {
  constexpr size_t kBindingBytes = 24;
  // The order of the classes here, and the type of each. A raw buffer's is the next.
  constexpr std::pair<ResourceClass, uint32_t> kTypes[] = {
      {ResourceClass::cbv, 2}, {ResourceClass::sampler, 1}, {ResourceClass::srv, 3}, {ResourceClass::uav, 6}};
  part.u32s({ranges.size()});
  if (!ranges.empty()) part.u32s({kBindingBytes});
  for (const auto& [resource_class, type] : kTypes) {
    for (const Range& range : ranges) {
      if (range.resource_class() != resource_class) continue;
      part.u32s({type + (range.kind == ResourceKind::raw_buffer ? 1 : 0), range.space, range.binding,
                 range.last_register(), static_cast<size_t>(range.kind), 0});
    }
  }
}

void add_elements(Bytes& part, const Program& program) {
  constexpr size_t kElementBytes = 16;
  constexpr uint32_t kHasRow = 0x40;
  Bytes names;
  names.string("");
  std::vector<uint32_t> indices;
  Bytes elements;
  for (const Signature* signature : {&program.inputs, &program.outputs}) {
    for (const Element& element : signature->elements()) {
      const size_t index = std::ranges::find(indices, element.semantic_index) - indices.begin();
      if (index == indices.size()) indices.push_back(element.semantic_index);
      // A system value's kind names it.
      elements.u32s({element.semantic.kind == 0 ? names.string(element.semantic.name) : 0, index});
      elements.u8s({1, element.row.value_or(0),
                    element.columns | element.first_column << 4 | (element.row ? kHasRow : 0), element.semantic.kind,
                    type_number(element.type), static_cast<size_t>(element.mode), 0, 0});
    }
  }
  names.pad();
  part.u32s({names.size()});
  part.append(names);
  part.u32s({indices.size()});
  for (const uint32_t index : indices) part.u32s({index});
  if (!elements.empty()) part.u32s({kElementBytes});
  part.append(elements);
}

Bytes pipeline_state_part(const Program& program) {
  const Bytes info = runtime_info(program);
  Bytes part;
  part.u32s({info.size()});
  part.append(info);
  add_bindings(part, program.resources.ranges());
  add_elements(part, program);
  // Which output components depend on each input component. Only view instancing reads it, and we declare none.
  const size_t mask_words = divide_rounding_up(program.outputs.row_count() * ir::kMaxComponents, 32);
  part.resize(part.size() + mask_words * sizeof(uint32_t) * program.inputs.row_count() * ir::kMaxComponents);
  return part;
}

Bytes program_part(const Program& program) {
  constexpr size_t kHeaderBytes = 24;
  /// Counted from the magic number.
  constexpr size_t kBitcodeOffset = 16;
  const std::vector<uint8_t> bitcode = write_bitcode(program.module);
  Bytes part;
  part.u32s({stage_number(program.info.stage) << 16 | 6 << 4 | program.minor_version,
             (kHeaderBytes + bitcode.size()) / sizeof(uint32_t)});
  part.text("DXIL");
  part.u32s({1 << 8 | program.minor_version, kBitcodeOffset, bitcode.size()});
  part.append(bitcode);
  return part;
}

}  // namespace

std::vector<uint8_t> write_container(const Program& program) {
  constexpr size_t kHeaderBytes = 32;
  const std::pair<std::string_view, Bytes> parts[] = {{"SFI0", feature_part(program)},
                                                      {"ISG1", signature_part(program.inputs, false)},
                                                      {"OSG1", signature_part(program.outputs, true)},
                                                      {"PSV0", pipeline_state_part(program)},
                                                      {"DXIL", program_part(program)}};
  const size_t first_part = kHeaderBytes + std::size(parts) * sizeof(uint32_t);
  Bytes offsets;
  Bytes contents;
  for (const auto& [name, bytes] : parts) {
    offsets.u32s({first_part + contents.size()});
    contents.text(name);
    contents.u32s({bytes.size()});
    contents.append(bytes);
  }
  Bytes digested;
  // Version 1.0.
  digested.u32s({1, first_part + contents.size(), std::size(parts)});
  digested.append(offsets);
  digested.append(contents);

  Bytes container;
  container.text("DXBC");
  container.append(digest(digested));
  container.append(digested);
  return {container.begin(), container.end()};
}

}  // namespace tachylite::dxil
