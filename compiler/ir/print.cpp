#include <algorithm>
#include <cmath>
#include <cstring>
#include <unordered_map>
#include <unordered_set>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"
#include "compiler/ir/syntax.h"
#include "compiler/ir/text.h"

namespace tachylite::ir {
namespace {

template <typename Range, typename Spell>
std::string join(const Range& items, Spell spell) {
  std::string text;
  const char* separator = "";
  for (const auto& item : items) {
    text += separator;
    text += spell(item);
    separator = ", ";
  }
  return text;
}

std::string spell_attributes(const Attributes& attributes) {
  std::string text;
  for (const auto& [key, value] : attributes.entries()) {
    text +=
        is_flag(key) ? fmt::format(" {}", name_of(key)) : fmt::format(" {}={}", name_of(key), spell_value(key, value));
  }
  return text;
}

std::string spell_integer(uint64_t bits) { return bits <= 0xffff ? std::to_string(bits) : fmt::format("{:#x}", bits); }

std::string spell_constant(uint64_t bits, Type type) {
  if (type.is_bool()) return bits != 0 ? "true" : "false";
  if (!type.is_float()) return spell_integer(bits);
  const double number = float_from_bits(bits, type);
  if (!std::isfinite(number)) return fmt::format("{:#x}", bits);
  return type.bits == 64 ? fmt::format("{}", number) : fmt::format("{}", static_cast<float>(number));
}

/// Gives each thing a name of its own: the one that it asks for if that is free, and a number otherwise.
class Namer {
 public:
  const std::string& name(const void* thing, std::string_view wish) {
    const auto [entry, is_new] = names_.try_emplace(thing);
    if (!is_new) return entry->second;
    std::string base(wish);
    std::ranges::replace_if(base, [](char c) { return !is_name_character(c); }, '_');
    if (base.empty() || (base.front() >= '0' && base.front() <= '9')) return entry->second = std::to_string(next_++);
    const unsigned clashes = taken_[base]++;
    return entry->second = clashes == 0 ? base : fmt::format("{}.{}", base, next_++);
  }

 private:
  std::unordered_map<const void*, std::string> names_;
  std::unordered_map<std::string, unsigned> taken_;
  unsigned next_ = 0;
};

class Printer {
 public:
  Printer(const Instruction* marked, std::string_view note) : marked_(marked), note_(note) {}

  std::string print(const Shader& shader) {
    value_names_ = shader.value_names;
    print_info(shader.info);
    print_data(shader.constant_data);
    for (const Variable* variable : shader.variables) print_variable(*variable);
    for (const Function* function : shader.functions) print_function(*function);
    return std::move(text_);
  }

  /// Where each instruction starts in the text, and its SPIR-V word.
  const std::vector<std::pair<size_t, uint32_t>>& origins() const { return origins_; }

 private:
  void print_info(ShaderInfo info) {
    const ShaderInfo defaults;
    std::string fields;
    if (info.workgroup_size != defaults.workgroup_size) {
      const auto [x, y, z] = info.workgroup_size;
      fields += fmt::format(" workgroup_size={},{},{}", x, y, z);
    }
    for (const auto& [name, field] : kInfoFlags) {
      if (info.*field) fields += fmt::format(" {}", name);
    }
    for (const auto& [name, field, most, least] : kInfoNumbers) {
      if (info.*field != defaults.*field) fields += fmt::format(" {}={}", name, info.*field);
    }
    if (info.stage != Stage::kernel || !fields.empty())
      text_ += fmt::format("shader {}{}\n", name_of(info.stage), fields);
  }

  void print_data(const std::vector<std::byte>& data) {
    if (data.empty()) return;
    std::vector<uint32_t> words(divide_rounding_up(data.size(), 4));
    std::memcpy(words.data(), data.data(), data.size());
    text_ += fmt::format("data {}\n", join(words, spell_integer));
  }

  void print_variable(const Variable& variable) {
    text_ += fmt::format("var @{}: {} {}{}", globals_.name(&variable, variable.name), name_of(variable.storage),
                         to_string(*variable.type), spell_attributes(variable.attributes));
    if (variable.initializer) {
      text_ += " = ";
      text_ += variable.initializer->empty() ? "0" : join(*variable.initializer, spell_integer);
    }
    text_ += "\n";
  }

  void print_function(const Function& function) {
    values_ = {};
    labels_ = {};
    const auto typed = [&](const Value* value) { return spell(value) + ": " + to_string(value->type()); };
    if (!text_.empty()) text_ += "\n";
    text_ +=
        fmt::format("func @{}({})", globals_.name(&function, function.name), join(function.body->parameters(), typed));
    if (!function.result_types.empty()) {
      text_ += " -> " + join(function.result_types, [](Type type) { return to_string(type); });
    }
    text_ += " {\n";
    print_region(*function.body, 1);
    text_ += "}\n";
  }

  std::string spell(const Value* value) {
    return "%" + values_.name(value, value->id() < value_names_.size() ? value_names_[value->id()] : "");
  }

  std::string spell(const Values& values) {
    return join(values, [&](const Value* value) { return spell(value); });
  }

  std::string spell_head(const Instruction& instruction) {
    std::string line = instruction.results().empty() ? "" : spell(instruction.results()) + " = ";
    line += name_of(instruction.op());
    const Instruction* label = instruction.has(Property::Construct) ? &instruction : instruction.target();
    if (label != nullptr) line += " ^" + labels_.name(label, "");
    if (instruction.variable != nullptr) line += " @" + globals_.name(instruction.variable, instruction.variable->name);
    if (instruction.callee != nullptr) line += " @" + globals_.name(instruction.callee, instruction.callee->name);
    if (!instruction.results().empty() && !has_implied_type(instruction.op())) {
      line += " " + join(instruction.results(), [](const Value* result) { return to_string(result->type()); });
    }
    if (instruction.op() == Op::const_) {
      const std::span components(instruction.bits.data(), instruction.type().components);
      line += " " + join(components, [&](uint64_t bits) { return spell_constant(bits, instruction.type()); });
    }
    if (!instruction.operands().empty()) line += " " + spell(instruction.operands());
    if (instruction.op() == Op::loop && !instruction.body().parameters().empty()) {
      line += " (" + spell(instruction.body().parameters()) + ")";
    }
    return line + spell_attributes(instruction.attributes);
  }

  void print_region(const Region& region, size_t depth) {
    const std::string indent(depth * 2, ' ');
    for (const Instruction& instruction : region) {
      origins_.emplace_back(text_.size(), instruction.location.word);
      text_ += indent + spell_head(instruction) + (instruction.regions().empty() ? "\n" : " {\n");
      if (&instruction == marked_) text_ += fmt::format("{}; ^^^ {}\n", indent, note_);
      for (const Region* inner : instruction.regions()) {
        print_region(*inner, depth + 1);
        text_ += indent + (inner == instruction.regions().back() ? "}\n" : "} else {\n");
      }
    }
  }

  const Instruction* marked_;
  std::string_view note_;
  Namer globals_;
  Namer values_;
  Namer labels_;
  std::span<const std::string> value_names_;
  std::string text_;
  std::vector<std::pair<size_t, uint32_t>> origins_;
};

}  // namespace

std::string to_string(Type type) {
  if (type.kind == Kind::none) return "void";
  if (type.is_ref()) return fmt::format("ref<{} {}>", name_of(type.storage), to_string(*type.pointee));
  const std::string scalar = type.is_bool() ? "bool" : fmt::format("{}{}", type.is_float() ? 'f' : 'u', type.bits);
  return type.components == 1 ? scalar : fmt::format("{}x{}", scalar, type.components);
}

std::string to_string(const DataType& type) {
  const std::string stride = type.stride_bytes != 0 ? fmt::format(" stride {}", type.stride_bytes) : "";
  const auto spell_member = [](const Member& member) {
    return to_string(*member.type) + spell_attributes(member.attributes);
  };
  switch (type.form) {
    case DataType::Form::value:
      return stride.empty() ? to_string(type.value) : "(" + to_string(type.value) + stride + ")";
    case DataType::Form::array:
      return "[" + to_string(*type.element) + (type.length != 0 ? fmt::format(" * {}", type.length) : "") + stride +
             "]";
    case DataType::Form::structure: return "{" + join(type.members, spell_member) + "}";
    default: return std::string(std::ranges::find(kOpaqueTypes, type.form, &OpaqueType::form)->name);
  }
}

std::string print(const Shader& shader, const Instruction* marked, std::string_view note) {
  return Printer(marked, note).print(shader);
}

std::string print(const Shader& shader, std::vector<uint32_t>& words) {
  Printer printer(nullptr, {});
  std::string text = printer.print(shader);
  auto origin = printer.origins().begin();
  for (size_t start = 0; start < text.size(); start = text.find('\n', start) + 1) {
    words.push_back(origin != printer.origins().end() && origin->first == start ? (origin++)->second : 0);
  }
  return text;
}

}  // namespace tachylite::ir
