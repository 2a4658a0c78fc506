// A module in LLVM's assembly language.
#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <span>

#include "base/bits.h"
#include "compiler/backends/dxil/module.h"

namespace tachylite::dxil {
namespace {

using Kind = Value::Kind;

constexpr std::string_view kAttributes[] = {"nounwind", "nounwind readnone", "nounwind readonly",
                                            "noduplicate nounwind"};

template <typename Items, typename Spell>
std::string joined(const Items& items, Spell spell) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + spell(item);
  return text;
}

std::string type_text(const Type* type);

std::string members_text(const Type& structure) { return "{ " + joined(structure.parts, type_text) + " }"; }

std::string parameters_text(const Type& function) { return joined(std::span(function.parts).subspan(1), type_text); }

std::string type_text(const Type* type) {
  const std::string first = type->parts.empty() ? "" : type_text(type->parts.front());
  switch (type->kind) {
    case Type::Kind::integer: return fmt::format("i{}", type->size);
    case Type::Kind::real: return type->size == 16 ? "half" : type->size == 32 ? "float" : "double";
    case Type::Kind::pointer:
      return type->size == 0 ? first + "*" : fmt::format("{} addrspace({})*", first, type->size);
    case Type::Kind::array: return fmt::format("[{} x {}]", type->size, first);
    case Type::Kind::vector: return fmt::format("<{} x {}>", type->size, first);
    case Type::Kind::function: return fmt::format("{} ({})", first, parameters_text(*type));
    case Type::Kind::structure:
      if (type->name.empty()) return members_text(*type);
      return type->name.find('<') == std::string::npos ? "%" + type->name : "%\"" + type->name + "\"";
    default: return "void";
  }
}

/// LLVM spells floats as doubles, and takes a decimal only if it is exact.
std::string real_text(uint64_t bits, uint32_t size) {
  if (size == 16) return fmt::format("0xH{:04X}", bits);
  const double number = size == 64 ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (std::isfinite(number) && std::fabs(number) < 0x1p20 && std::floor(number * 256) == number * 256) {
    return fmt::format(fmt::runtime(std::floor(number) == number ? "{:.1f}" : "{}"), number);
  }
  if (size == 32 && std::isnan(number)) {
    return fmt::format("0x{:016X}", bits >> 31 << 63 | uint64_t{0x7ff} << 52 | (bits & low_bits(23)) << 29);
  }
  return fmt::format("0x{:016X}", std::bit_cast<uint64_t>(number));
}

std::string literal_text(const Value& literal) {
  const uint32_t size = literal.type->size;
  if (literal.type->kind == Type::Kind::real) return real_text(literal.bits, size);
  if (literal.type->kind != Type::Kind::integer) return "zeroinitializer";
  if (size == 1) return literal.bits != 0 ? "true" : "false";
  return std::to_string(sign_extend(literal.bits, size));
}

std::string value_text(const Value* value) {
  switch (value->kind) {
    case Kind::literal: return literal_text(*value);
    case Kind::undef: return "undef";
    case Kind::words:
      return "[" + joined(value->words, [](uint32_t word) { return fmt::format("i32 {}", sign_extend(word, 32)); }) +
             "]";
    case Kind::global:
    case Kind::function: return "@" + value->name;
    default: return fmt::format("%v{}", value->number);
  }
}

std::string typed_text(const Value* value) { return type_text(value->type) + " " + value_text(value); }
std::string pointee_text(const Value* pointer) { return type_text(pointer->type->parts.front()); }
std::string label_text(const Block* block) { return fmt::format("label %b{}", block->number); }

std::string phi_text(const Value& phi) {
  size_t index = 0;
  const std::string sources = joined(phi.operands, [&](const Value* source) {
    return fmt::format("[ {}, %b{} ]", value_text(source), phi.blocks[index++]->number);
  });
  return fmt::format("phi {} {}", type_text(phi.type), sources);
}

std::string instruction_text(const Value& at) {
  const std::string all = joined(at.operands, typed_text);
  const std::string type = type_text(at.type);
  switch (at.kind) {
    case Kind::binary:
    case Kind::compare:
      return fmt::format("{} {}, {}", at.code.name, typed_text(at.operands[0]), value_text(at.operands[1]));
    case Kind::cast: return fmt::format("{} {} to {}", at.code.name, all, type);
    case Kind::select: return "select " + all;
    case Kind::extract: return fmt::format("extractvalue {}, {}", all, at.bits);
    case Kind::phi: return phi_text(at);
    case Kind::allocate: return fmt::format("alloca {}, align 4", pointee_text(&at));
    case Kind::element: return fmt::format("getelementptr {}, {}", pointee_text(at.operands[0]), all);
    case Kind::load: return fmt::format("load {}, {}, align 4", type, all);
    case Kind::call:
      return fmt::format("call {} {}({})", type, value_text(at.operands[0]),
                         joined(std::span(at.operands).subspan(1), typed_text));
    case Kind::store: return fmt::format("store {}, align 4", all);
    case Kind::atomic: return fmt::format("atomicrmw {} {} seq_cst", at.code.name, all);
    case Kind::compare_exchange: return fmt::format("cmpxchg {} seq_cst seq_cst", all);
    case Kind::branch: return fmt::format("br {}{}{}", all, all.empty() ? "" : ", ", joined(at.blocks, label_text));
    default: return "ret void";
  }
}

std::string metadata_text(const Metadata* node) {
  if (node == nullptr) return "null";
  if (node->kind == Metadata::Kind::text) return "!\"" + node->text + "\"";
  return node->kind == Metadata::Kind::value ? typed_text(node->value) : fmt::format("!{}", node->number);
}

std::string definitions_text(const Module& module) {
  std::string text;
  for (const Type& type : module.types) {
    if (!type.name.empty()) text += fmt::format("{} = type {}\n", type_text(&type), members_text(type));
  }
  for (const Value* global : module.globals) {
    const uint32_t space = global->type->size;
    text += fmt::format("@{} = {} {}, align 4\n", global->name,
                        space == 0 ? "internal constant" : fmt::format("addrspace({}) global", space),
                        typed_text(global->operands.front()));
  }
  return text;
}

std::string code_text(const Module& module) {
  std::string text = fmt::format("define void @{}() {{\n", module.entry_point->name);
  for (const Block* block : module.blocks) {
    text += fmt::format("b{}:\n", block->number);
    for (const Value* at : block->instructions) {
      text += fmt::format("  {}{}\n", at->has_result() ? value_text(at) + " = " : "", instruction_text(*at));
    }
  }
  return text + "}\n";
}

}  // namespace

std::string write_text(const Module& module) {
  std::string text = fmt::format("target datalayout = \"{}\"\ntarget triple = \"{}\"\n\n{}\n{}\n", module.data_layout,
                                 kTriple, definitions_text(module), code_text(module));
  for (const Value* function : module.functions) {
    if (function == module.entry_point) continue;
    const Type& type = *function->type->parts.front();
    text += fmt::format("declare {} @{}({}) {}\n", type_text(type.parts.front()), function->name, parameters_text(type),
                        kAttributes[static_cast<size_t>(function->effect)]);
  }
  text += "\n";
  for (const auto& [name, node] : module.named_metadata) text += fmt::format("!{} = !{{!{}}}\n", name, node->number);
  for (const Metadata& node : module.metadata) {
    if (node.kind != Metadata::Kind::list) continue;
    text += fmt::format("!{} = !{{{}}}\n", node.number, joined(node.members, metadata_text));
  }
  return text;
}

}  // namespace tachylite::dxil
