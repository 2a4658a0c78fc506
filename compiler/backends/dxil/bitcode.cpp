// A module as LLVM 3.7 records: version 1, with no identification block and no string table.
#include "base/bits.h"
#include "compiler/backends/dxil/bitstream.h"
#include "compiler/backends/dxil/module.h"

namespace tachylite::dxil {
namespace {

using Fields = std::vector<uint64_t>;
using Kind = Value::Kind;

// clang-format off
enum BlockId : uint8_t {
  kModuleBlock = 8, kAttributeBlock = 9, kAttributeGroupBlock = 10, kConstantBlock = 11, kFunctionBlock = 12,
  kSymbolBlock = 14, kMetadataBlock = 15, kTypeBlock = 17,
};
/// A row for each kind of block.
enum Record : uint8_t {
  kVersion = 1, kTripleRecord = 2, kDataLayoutRecord = 3, kGlobal = 7, kFunction = 8,
  kAttributeList = 2, kAttributeGroup = 3,
  kTypeCount = 1, kVoid = 2, kFloat = 3, kDouble = 4, kInteger = 7, kPointer = 8, kHalf = 10, kArray = 11, kVector = 12,
      kPlainStructure = 18, kStructureName = 19, kNamedStructure = 20, kFunctionType = 21,
  kSetType = 1, kNull = 2, kUndef = 3, kIntegerConstant = 4, kFloatConstant = 6, kData = 22,
  kText = 1, kValue = 2, kNode = 3, kName = 4, kNamedNode = 10,
  kSymbol = 1,
  kBlockCount = 1, kBinary = 2, kCast = 3, kReturn = 10, kBranch = 11, kPhi = 16, kAlloca = 19, kLoad = 20,
      kExtract = 26, kCompare = 28, kSelect = 29, kCall = 34, kAtomic = 38, kElement = 43, kStore = 44,
      kCompareExchange = 46,
};
enum FunctionAttribute : uint8_t { kNoDuplicate = 12, kNoUnwind = 18, kReadNone = 20, kReadOnly = 21 };
// clang-format on

/// Operands count back from their instruction.
constexpr uint64_t kRelativeOperands = 1;
constexpr uint64_t kOfTheFunction = UINT32_MAX;
constexpr uint64_t kExternal = 0;
constexpr uint64_t kInternal = 3;
/// One more than the logarithm.
constexpr uint64_t kWordAligned = 3;
constexpr uint64_t kSequentiallyConsistent = 6;
constexpr uint64_t kAcrossThreads = 1;
// These say that a record names the type of what is pointed to.
constexpr uint64_t kGlobalHasType = 1 << 1;
constexpr uint64_t kAllocaHasType = 1 << 6;
constexpr uint64_t kCallHasType = 1 << 15;

/// The magnitude, and then the sign.
uint64_t signed_field(int64_t number) {
  const auto bits = static_cast<uint64_t>(number);
  return number >= 0 ? bits << 1 : (0 - bits) << 1 | 1;
}

Fields with_text(Fields fields, std::string_view text) {
  for (const unsigned char letter : text) fields.push_back(letter);
  return fields;
}

Fields with_parts(Fields fields, const Type& type) {
  for (const Type* part : type.parts) fields.push_back(part->number);
  return fields;
}

uint64_t pointee(const Value* pointer) { return pointer->type->parts.front()->number; }

class Writer {
 public:
  explicit Writer(const Module& module) : module_(module) {}

  std::vector<uint8_t> write() {
    stream_.block(kModuleBlock, [&] {
      record(kVersion, {kRelativeOperands});
      attributes();
      stream_.block(kTypeBlock, [&] { types(); });
      record(kTripleRecord, with_text({}, kTriple));
      record(kDataLayoutRecord, with_text({}, module_.data_layout));
      declarations();
      stream_.block(kConstantBlock, [&] { constants(); });
      stream_.block(kMetadataBlock, [&] { metadata(); });
      stream_.block(kSymbolBlock, [&] { symbols(); });
      stream_.block(kFunctionBlock, [&] { code(); });
    });
    return stream_.bytes();
  }

 private:
  void record(Record code, const Fields& fields = {}) { stream_.record(code, fields); }

  static uint64_t attribute_list(Effect effect) { return static_cast<uint64_t>(effect) + 1; }

  void attributes() {
    const auto group = [&](Effect effect, const Fields& names) {
      Fields fields = {attribute_list(effect), kOfTheFunction};
      for (const uint64_t name : names) fields.insert(fields.end(), {0, name});
      record(kAttributeGroup, fields);
    };
    stream_.block(kAttributeGroupBlock, [&] {
      group(Effect::any, {kNoUnwind});
      group(Effect::none, {kNoUnwind, kReadNone});
      group(Effect::reads, {kNoUnwind, kReadOnly});
      group(Effect::synchronizes, {kNoDuplicate, kNoUnwind});
    });
    stream_.block(kAttributeBlock, [&] {
      for (uint64_t list = 1; list <= attribute_list(Effect::synchronizes); ++list) record(kAttributeList, {list});
    });
  }

  void types() {
    record(kTypeCount, {module_.types.size()});
    for (const Type& type : module_.types) {
      switch (type.kind) {
        case Type::Kind::none: record(kVoid); break;
        case Type::Kind::integer: record(kInteger, {type.size}); break;
        case Type::Kind::real: record(type.size == 16 ? kHalf : type.size == 32 ? kFloat : kDouble); break;
        case Type::Kind::pointer: record(kPointer, {type.parts.front()->number, type.size}); break;
        case Type::Kind::array: record(kArray, with_parts({type.size}, type)); break;
        case Type::Kind::vector: record(kVector, with_parts({type.size}, type)); break;
        case Type::Kind::function: record(kFunctionType, with_parts({0}, type)); break;
        case Type::Kind::structure:
          if (!type.name.empty()) record(kStructureName, with_text({}, type.name));
          record(type.name.empty() ? kPlainStructure : kNamedStructure, with_parts({0}, type));
          break;
      }
    }
  }

  void declarations() {
    for (const Value* global : module_.globals) {
      const uint64_t space = global->type->size;
      const bool is_constant = space == 0;
      record(kGlobal, {pointee(global), space << 2 | kGlobalHasType | (is_constant ? 1 : 0),
                       global->operands.front()->number + 1, is_constant ? kInternal : kExternal, kWordAligned, 0});
    }
    for (const Value* function : module_.functions) {
      constexpr size_t kFieldCount = 15;
      const bool is_declared = function != module_.entry_point;
      Fields fields = {pointee(function), 0, is_declared ? 1U : 0U, kExternal,
                       is_declared ? attribute_list(function->effect) : 0};
      fields.resize(kFieldCount);
      record(kFunction, fields);
    }
  }

  void constants() {
    const Type* type = nullptr;
    for (const Value* constant : module_.constants) {
      if (constant->type != type) record(kSetType, {constant->type->number});
      type = constant->type;
      if (constant->kind == Kind::undef) {
        record(kUndef);
      } else if (constant->kind == Kind::words) {
        record(kData, {constant->words.begin(), constant->words.end()});
      } else if (constant->bits == 0) {
        record(kNull);
      } else if (type->kind == Type::Kind::real) {
        record(kFloatConstant, {constant->bits});
      } else {
        record(kIntegerConstant, {signed_field(sign_extend(constant->bits, type->size))});
      }
    }
  }

  void metadata() {
    for (const Metadata& node : module_.metadata) {
      Fields members;
      for (const Metadata* member : node.members) members.push_back(member != nullptr ? member->number + 1 : 0);
      switch (node.kind) {
        case Metadata::Kind::text: record(kText, with_text({}, node.text)); break;
        case Metadata::Kind::value: record(kValue, {node.value->type->number, node.value->number}); break;
        case Metadata::Kind::list: record(kNode, members); break;
      }
    }
    for (const auto& [name, node] : module_.named_metadata) {
      record(kName, with_text({}, name));
      record(kNamedNode, {node->number});
    }
  }

  void symbols() {
    for (const Value* global : module_.globals) record(kSymbol, with_text({global->number}, global->name));
    for (const Value* function : module_.functions) record(kSymbol, with_text({function->number}, function->name));
  }

  void code() {
    record(kBlockCount, {module_.blocks.size()});
    for (const Block* block : module_.blocks) {
      for (const Value* each : block->instructions) instruction(*each);
    }
  }

  void instruction(const Value& at) {
    // The instruction's operands go between these fields.
    const auto around = [&](Record code, Fields fields, const Fields& after = {}) {
      for (const Value* operand : at.operands) fields.push_back(at.number - operand->number);
      fields.insert(fields.end(), after.begin(), after.end());
      record(code, fields);
    };
    const auto operand = [&](size_t index) -> uint64_t { return at.number - at.operands[index]->number; };
    switch (at.kind) {
      case Kind::binary: return around(kBinary, {}, {at.code.number});
      case Kind::cast: return around(kCast, {}, {at.type->number, at.code.number});
      case Kind::compare: return around(kCompare, {}, {at.code.number});
      case Kind::select: return record(kSelect, {operand(1), operand(2), operand(0)});
      case Kind::extract: return around(kExtract, {}, {at.bits});
      case Kind::phi: return phi(at);
      case Kind::allocate:
        return record(kAlloca, {pointee(&at), at.operands[0]->type->number, at.operands[0]->number,
                                kAllocaHasType | kWordAligned});
      case Kind::element: return around(kElement, {0, pointee(at.operands[0])});
      case Kind::load: return around(kLoad, {}, {at.type->number, kWordAligned, 0});
      case Kind::call: return around(kCall, {0, kCallHasType, pointee(at.operands[0])});
      case Kind::store: return record(kStore, {operand(1), operand(0), kWordAligned, 0});
      case Kind::atomic: return around(kAtomic, {}, {at.code.number, 0, kSequentiallyConsistent, kAcrossThreads});
      case Kind::compare_exchange:
        return around(kCompareExchange, {}, {0, kSequentiallyConsistent, kAcrossThreads, kSequentiallyConsistent, 0});
      case Kind::branch: {
        Fields targets;
        for (const Block* target : at.blocks) targets.push_back(target->number);
        return around(kBranch, targets);
      }
      default: return record(kReturn);
    }
  }

  void phi(const Value& at) {
    Fields fields = {at.type->number};
    for (size_t index = 0; index < at.operands.size(); ++index) {
      fields.push_back(signed_field(int64_t{at.number} - at.operands[index]->number));
      fields.push_back(at.blocks[index]->number);
    }
    record(kPhi, fields);
  }

  const Module& module_;
  Bitstream stream_;
};

}  // namespace

std::vector<uint8_t> write_bitcode(const Module& module) { return Writer(module).write(); }

}  // namespace tachylite::dxil
