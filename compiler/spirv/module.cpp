#include "compiler/spirv/module.h"

#include <algorithm>

#include "base/error.h"
#include "compiler/spirv/grammar.h"
#include "compiler/spirv/limits.h"

namespace tachylite::spirv {
namespace {

constexpr size_t kHeaderWords = 5;
constexpr size_t kBoundWord = 3;

void check_header(std::span<const uint32_t> words) {
  if (words.size() < kHeaderWords) fail("the module ends at word {}, within its header", words.size());
  if (words.size() > kMaxModuleWords) fail("the module has {} words; the limit is {}", words.size(), kMaxModuleWords);
  if (words[0] != spv::MagicNumber) fail("the module starts with {:#010x}, not SPIR-V's magic number", words[0]);
  const uint32_t major = words[1] >> 16;
  const uint32_t minor = words[1] >> 8 & 0xff;
  if (major != 1 || minor > 6) fail("the module is SPIR-V {}.{}; 1.0 to 1.6 are supported", major, minor);
  if (words[kBoundWord] > kMaxIdBound) {
    fail("the module's id bound is {}; the limit is {}", words[kBoundWord], kMaxIdBound);
  }
}

/// Debug information, which may also stand between blocks and between functions.
bool may_stand_anywhere(spv::Op opcode) {
  return opcode == spv::OpLine || opcode == spv::OpNoLine || opcode == spv::OpExtInst || opcode == spv::OpNop;
}

}  // namespace

uint32_t Instruction::operator[](size_t index) const {
  if (index >= size()) fail("it has {} operands, and needs {}", size(), index + 1);
  return operands[index];
}

std::span<const uint32_t> Instruction::from(size_t index) const {
  if (index > size()) fail("it has {} operands, and needs {}", size(), index);
  return operands.subspan(index);
}

std::string Instruction::string(size_t index) const {
  std::string text;
  for (const uint32_t word : from(index)) {
    for (unsigned shift = 0; shift < 32; shift += 8) {
      const char character = static_cast<char>(word >> shift);
      if (character == '\0') return text;
      text += character;
    }
  }
  fail("a string has no end");
}

Instruction Instruction::inner_operation() const {
  const uint32_t number = (*this)[0];
  if (find_shape(number) == nullptr) fail("there is no opcode {}", number);
  return {static_cast<spv::Op>(number), type, result, position, from(1)};
}

const char* Instruction::name() const {
  const Shape* shape = find_shape(opcode);
  return shape != nullptr ? shape->name : "an unknown instruction";
}

void Instruction::reject(std::string_view message) const { fail("{} at word {}: {}", name(), position, message); }

bool is_terminator(spv::Op opcode) {
  switch (opcode) {
    case spv::OpBranch:
    case spv::OpBranchConditional:
    case spv::OpSwitch:
    case spv::OpReturn:
    case spv::OpReturnValue:
    case spv::OpKill:
    case spv::OpTerminateInvocation:
    case spv::OpUnreachable:
    case spv::OpIgnoreIntersectionKHR:
    case spv::OpTerminateRayKHR:
    case spv::OpEmitMeshTasksEXT: return true;
    default: return false;
  }
}

std::optional<uint32_t> Decorations::find(spv::Decoration decoration) const {
  for (const auto& [key, operand] : entries_) {
    if (key == decoration) return operand;
  }
  return std::nullopt;
}

void Decorations::set(uint32_t decoration, uint32_t operand) {
  std::erase_if(entries_, [&](const auto& entry) { return entry.first == decoration; });
  entries_.emplace_back(decoration, operand);
}

void Decorations::merge(const Decorations& other) {
  if (&other == this) return;
  for (const auto& [decoration, operand] : other.entries_) set(decoration, operand);
}

Module::Module(std::span<const uint32_t> words) : word_count_(words.size()) {
  check_header(words);
  definitions_.resize(words[kBoundWord]);
  split(words);
  check_layout();
  check_references();
  for (const Instruction& instruction : globals()) annotate(instruction);
}

void Module::split(std::span<const uint32_t> words) {
  for (size_t position = kHeaderWords; position < words.size();) {
    const uint32_t opcode = words[position] & spv::OpCodeMask;
    const uint32_t length = words[position] >> spv::WordCountShift;
    const Shape* shape = find_shape(opcode);
    if (shape == nullptr) fail("opcode {} at word {}: there is no such instruction", opcode, position);

    Instruction instruction{.opcode = static_cast<spv::Op>(opcode), .position = static_cast<uint32_t>(position)};
    const uint32_t leading = 1 + (shape->has_type ? 1 : 0) + (shape->has_result ? 1 : 0);
    if (length < leading + shape->required_operands) {
      instruction.reject(fmt::format("it has {} words, and needs {}", length, leading + shape->required_operands));
    }
    if (length > words.size() - position) instruction.reject("the module ends within it");
    instruction.operands = words.subspan(position + leading, length - leading);
    if (shape->has_type) instruction.type = words[position + 1];
    if (shape->has_result) {
      const Id id = instruction.result = words[position + leading - 1];
      if (id == 0 || id >= definitions_.size()) instruction.reject(fmt::format("%{} is outside the id bound", id));
      if (definitions_[id] != 0) instruction.reject(fmt::format("%{} is defined twice", id));
      definitions_[id] = static_cast<uint32_t>(instructions_.size() + 1);
    }
    instructions_.push_back(instruction);
    position += length;
  }
  if (instructions_.empty()) fail("the module ends after its header");
}

void Module::check_layout() {
  enum class Place : uint8_t { globals, parameters, block, between_blocks, between_functions };
  Place place = Place::globals;
  const Instruction* function = nullptr;
  for (const Instruction& instruction : instructions_) {
    const auto move = [&](bool allowed, Place next) {
      if (!allowed) instruction.reject(place == Place::block ? "its block has not ended" : "it is out of place");
      place = next;
    };
    if (instruction.opcode == spv::OpFunction) {
      move(place == Place::globals || place == Place::between_functions, Place::parameters);
      function = &instruction;
    } else if (instruction.opcode == spv::OpFunctionParameter) {
      move(place == Place::parameters, place);
    } else if (instruction.opcode == spv::OpLabel) {
      move(place == Place::parameters || place == Place::between_blocks, Place::block);
    } else if (instruction.opcode == spv::OpFunctionEnd) {
      const bool is_import = place == Place::parameters && has_capability(spv::CapabilityKernel);
      move(place == Place::between_blocks || is_import, Place::between_functions);
      function_sizes_[function->result] = &instruction - function;
    } else if (is_terminator(instruction.opcode)) {
      move(place == Place::block, Place::between_blocks);
    } else if (place == Place::globals) {
      ++global_count_;
      if (instruction.opcode == spv::OpCapability) capabilities_.insert(instruction[0]);
    } else {
      move(place == Place::block || may_stand_anywhere(instruction.opcode), place);
    }
  }
  if (place != Place::between_functions) {
    instructions_.back().reject(place == Place::globals ? "the module ends after it, with no function"
                                                        : "the module ends after it, within a function");
  }
}

void Module::check_references() const {
  for (const Instruction& instruction : instructions_) {
    if (instruction.opcode != spv::OpEntryPoint && instruction.opcode != spv::OpFunctionCall) continue;
    const Id callee = instruction[instruction.opcode == spv::OpEntryPoint ? 1 : 0];
    if (!function_sizes_.contains(callee)) instruction.reject(fmt::format("the module has no function %{}", callee));
  }
}

void Module::decorate(uint64_t target, const Instruction& instruction, size_t first_operand) {
  const uint32_t decoration = instruction[first_operand];
  // Those of newer extensions mean nothing here, and dropping them keeps every list short.
  if (!is_known(Enumeration::decoration, decoration)) return;
  // A parameter may have several attributes, and only this one changes what it means.
  if (decoration == spv::DecorationFuncParamAttr && instruction.operands.back() != spv::FunctionParameterAttributeByVal)
    return;
  decorations_[target].set(decoration, instruction.size() > first_operand + 1 ? instruction[first_operand + 1] : 0);
  has_coherent_memory_ |= decoration == spv::DecorationCoherent || decoration == spv::DecorationVolatile;
}

void Module::annotate(const Instruction& instruction) {
  switch (instruction.opcode) {
    case spv::OpName: names_[instruction[0]] = &instruction; break;
    case spv::OpDecorate: decorate(key(instruction[0], kWhole), instruction, 1); break;
    case spv::OpMemberDecorate: decorate(key(instruction[0], instruction[1]), instruction, 2); break;
    case spv::OpGroupDecorate:
      for (const Id id : instruction.from(1)) decorations_[key(id, kWhole)].merge(decorations(instruction[0]));
      break;
    case spv::OpGroupMemberDecorate:
      for (size_t index = 1; index + 1 < instruction.size(); index += 2) {
        decorations_[key(instruction[index], instruction[index + 1])].merge(decorations(instruction[0]));
      }
      break;
    default: break;
  }
}

std::span<const Instruction> Module::function(Id id) const {
  return instructions().subspan(index_of(id), function_sizes_.at(id));
}

bool Module::is_imported(Id id) const {
  const std::span<const Instruction> instructions = function(id);
  return std::ranges::find(instructions, spv::OpLabel, &Instruction::opcode) == instructions.end();
}

uint32_t Module::index_of(Id id) const {
  if (id >= definitions_.size() || definitions_[id] == 0) fail("%{} is not defined", id);
  return definitions_[id] - 1;
}

const Decorations& Module::decorations(Id id, uint32_t member) const {
  const auto found = decorations_.find(key(id, member));
  return found != decorations_.end() ? found->second : undecorated_;
}

std::string Module::name(Id id) const {
  const auto found = names_.find(id);
  return found != names_.end() ? found->second->string(1) : std::string();
}

}  // namespace tachylite::spirv
