#include "compiler/probes/module_facts.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/error.h"

namespace tachylite::probes {
namespace {

using ir::Op;
using spirv::Id;

constexpr uint32_t kMaxLines = 1U << 20;
/// Ids may refer to each other in a ring, in a module that is malformed where the reader did not look.
constexpr int kMaxTraceSteps = 64;

/// Compilers put comments of their own before the text, and then set the count right with `#line`.
std::vector<std::string> number_lines(std::string_view text) {
  std::vector<std::string> lines;
  uint32_t number = 1;
  for (size_t start = 0; start < text.size() && number <= kMaxLines;) {
    const size_t end = std::min(text.find('\n', start), text.size());
    std::string_view line = text.substr(start, end - start);
    start = end + 1;
    if (line.ends_with('\r')) line.remove_suffix(1);
    constexpr std::string_view kDirective = "#line ";
    uint32_t next = 0;
    if (line.starts_with(kDirective)) std::from_chars(line.begin() + kDirective.size(), line.end(), next);
    if (next != 0) {
      number = next;
      continue;
    }
    if (lines.size() < number) lines.resize(number);
    lines[number++ - 1] = line;
  }
  return lines;
}

bool is_array(spv::Op opcode) { return opcode == spv::OpTypeArray || opcode == spv::OpTypeRuntimeArray; }
bool has_elements(spv::Op opcode) {
  return is_array(opcode) || opcode == spv::OpTypeVector || opcode == spv::OpTypeMatrix;
}

/// The id that an instruction reaches memory through, as the IR's load or store would; 0 if it has none.
Id pointer_of(const spirv::Instruction& in, bool stores) {
  if (in.opcode == spv::OpCopyMemory) return in[stores ? 0 : 1];
  if (in.opcode == (stores ? spv::OpStore : spv::OpLoad)) return in[0];
  return std::string_view(in.name()).starts_with("OpAtomic") ? in[0] : 0;
}

}  // namespace

template <typename Visit>
const spirv::Instruction& ModuleFacts::trace(Id id, bool through_loads, Visit visit) const {
  const spirv::Instruction* in = &module_.definition(id);
  for (int step = 0; step < kMaxTraceSteps; ++step) {
    visit(*in);
    const spv::Op opcode = in->opcode;
    const bool is_step = opcode == spv::OpAccessChain || opcode == spv::OpInBoundsAccessChain ||
                         opcode == spv::OpCopyObject || opcode == spv::OpImageTexelPointer;
    const bool is_load = opcode == spv::OpLoad || opcode == spv::OpSampledImage || opcode == spv::OpImage;
    if (!is_step && !(through_loads && is_load)) break;
    in = &module_.definition((*in)[0]);
  }
  return *in;
}

ModuleFacts::ModuleFacts(std::span<const uint32_t> words) : module_(words) {
  const auto mark = [&](const spirv::Instruction& in) { non_uniform_words_.insert(in.position); };
  for (const spirv::Instruction& in : module_.instructions()) {
    if (in.opcode == spv::OpMemberName) member_names_[{in[0], in[1]}] = &in;
    if (in.result == 0 || !module_.decorations(in.result).has(spv::DecorationNonUniform)) continue;
    trace(in.result, true, [&](const spirv::Instruction& step) {
      mark(step);
      if (step.opcode == spv::OpSampledImage) trace(step[1], true, mark);
    });
  }
}

std::vector<SourceFile> ModuleFacts::source_files(const std::vector<std::string>& names) const {
  std::map<std::string, std::string> texts;
  std::string* last = nullptr;
  const auto string_of = [&](Id id) { return module_.definition(id).string(0); };
  for (const spirv::Instruction& in : module_.globals()) {
    if (in.opcode == spv::OpSource) {
      last = in.size() > 3 ? &(texts[string_of(in[2])] = in.string(3)) : nullptr;
    } else if (in.opcode == spv::OpSourceContinued && last != nullptr) {
      *last += in.string(0);
    } else if (in.opcode == spv::OpExtInst && string_of(in[0]) == "NonSemantic.Shader.DebugInfo.100") {
      if (in[1] == NonSemanticShaderDebugInfo100DebugSource) {
        last = in.size() > 3 ? &(texts[string_of(in[2])] = string_of(in[3])) : nullptr;
      } else if (in[1] == NonSemanticShaderDebugInfo100DebugSourceContinued && last != nullptr) {
        *last += string_of(in[2]);
      }
    }
  }
  std::vector<SourceFile> files;
  files.reserve(names.size());
  for (const std::string& name : names) files.push_back({name, number_lines(texts[name])});
  return files;
}

const spirv::Instruction& ModuleFacts::at(uint32_t word) const {
  static constexpr spirv::Instruction kNone;
  const std::span<const spirv::Instruction> all = module_.instructions();
  const auto found = std::ranges::lower_bound(all, word, {}, &spirv::Instruction::position);
  return found != all.end() && found->position == word ? *found : kNone;
}

std::string ModuleFacts::string_operand(uint32_t word, size_t index) const {
  const spirv::Instruction& string = module_.definition(at(word)[index]);
  if (string.opcode != spv::OpString) at(word).reject("its format is not a string");
  return string.string(0);
}

std::string ModuleFacts::member_name(Id structure, uint32_t member) const {
  const auto found = member_names_.find({structure, member});
  return found != member_names_.end() ? found->second->string(2) : std::string();
}

bool ModuleFacts::is_signed_type(Id type) const {
  const spirv::Instruction* in = &module_.definition(type);
  if (in->opcode == spv::OpTypeVector) in = &module_.definition((*in)[0]);
  return in->opcode == spv::OpTypeInt && (*in)[1] != 0;
}

bool ModuleFacts::is_zero_operand(uint32_t word, size_t index) const {
  const spirv::Instruction& constant = module_.definition(at(word)[index]);
  return constant.size() == 0 || constant[0] == 0;
}

bool ModuleFacts::is_signed_operand(uint32_t word, size_t index) const {
  return is_signed_type(module_.definition(at(word)[index]).type);
}

Path ModuleFacts::path_of(const ir::Instruction& access, size_t operand) const {
  Path path;
  const ir::Instruction* step = access.operand(operand)->definition();
  for (; step != nullptr && (step->op() == Op::deref_member || step->op() == Op::deref_array);
       step = step->operand(0)->definition()) {
    path.steps.insert(path.steps.begin(), {step, 0});
  }
  if (step != nullptr && step->op() == Op::deref_var) path.root = step;

  // A kernel's variables have no structure to follow.
  if (access.region()->shader().info.opencl) {
    while (step != nullptr && (step->op() == Op::deref_cast || step->op() == Op::deref_array)) {
      step = step->operand(0)->definition();
    }
    if (step != nullptr && step->op() == Op::deref_var) path.root = step;
    path.text = path.root != nullptr && !path.variable()->name.empty() ? path.variable()->name : "a variable";
    for (Path::Step& each : path.steps) each.text_before = path.text.size();
    path.text += "[]";
    return path;
  }

  // The module's type is walked beside the IR's, for as long as they agree.
  Id type = 0;
  const bool stores = access.op() != Op::load_deref && operand == 0;
  if (const Id pointer = pointer_of(at(access.location.word), stores); pointer != 0) {
    const spirv::Instruction& root = trace(pointer, false, [](const spirv::Instruction&) {});
    type = module_.definition(root.type)[1];
    path.text = module_.name(root.result);
    const bool is_declared = root.opcode == spv::OpVariable || root.opcode == spv::OpFunctionParameter;
    if (path.text.empty() && !is_declared) path.text = module_.name(type);
    const bool names_a_member = !path.steps.empty() && path.steps[0].deref->op() == Op::deref_member &&
                                !member_name(type, path.steps[0].deref->attributes.get(ir::Attribute::index)).empty();
    if (path.text.empty() && !names_a_member) path.text = fmt::format("%{}", root.result);
  } else if (path.root != nullptr) {
    path.text = path.variable()->name;
  }

  for (Path::Step& each : path.steps) {
    each.text_before = path.text.size();
    const spirv::Instruction& outer = type != 0 ? module_.definition(type) : at(0);
    if (each.deref->op() == Op::deref_member) {
      const uint32_t member = each.deref->attributes.get(ir::Attribute::index);
      const std::string name = member_name(type, member);
      if (!path.text.empty()) path.text += '.';
      path.text += name.empty() ? std::to_string(member) : name;
      type = outer.opcode == spv::OpTypeStruct && member < outer.size() ? outer[member] : 0;
      continue;
    }
    const std::optional<uint64_t> index = each.deref->operand(1)->constant();
    if (index && *index < ir::kMaxComponents && outer.opcode == spv::OpTypeVector) {
      path.text += {'.', "xyzw"[*index]};
    } else {
      path.text += index ? fmt::format("[{}]", static_cast<int32_t>(*index)) : "[]";
    }
    type = has_elements(outer.opcode) ? outer[0] : 0;
  }
  path.is_signed = type != 0 && is_signed_type(type);
  return path;
}

std::string ModuleFacts::image_name(uint32_t word) const {
  const spirv::Instruction& in = at(word);
  if (in.size() == 0) return "an image";
  const Id root = trace(in[0], true, [](const spirv::Instruction&) {}).result;
  const std::string name = module_.name(root);
  return name.empty() ? fmt::format("%{}", root) : name;
}

}  // namespace tachylite::probes
