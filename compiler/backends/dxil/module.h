// As much of an LLVM 3.7 module as DXIL uses: one function of scalar code, declarations, arrays and metadata.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace tachylite::dxil {

inline constexpr std::string_view kTriple = "dxil-ms-dx";
inline constexpr std::string_view kDataLayout =
    "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64";
/// With 16-bit types.
inline constexpr std::string_view kNarrowDataLayout =
    "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64";

/// Equal types have one address.
struct Type {
  enum class Kind : uint8_t { none, integer, real, pointer, array, vector, structure, function };

  Kind kind = Kind::none;
  /// Bits, a length, or a pointer's address space.
  uint32_t size = 0;
  /// A pointee, an element, members, or a function's result and then its parameters.
  std::vector<const Type*> parts;
  /// Of a structure, which may have none.
  std::string name;
  /// Above those of its parts.
  uint32_t number = 0;
};

/// How bitcode and text spell an instruction's arithmetic, conversion or predicate.
struct Code {
  uint32_t number = 0;
  std::string_view name;

  bool operator==(const Code&) const = default;
};

// clang-format off
inline constexpr Code
    kAdd{0, "add"}, kSub{1, "sub"}, kMul{2, "mul"}, kUDiv{3, "udiv"}, kSDiv{4, "sdiv"}, kURem{5, "urem"},
    kSRem{6, "srem"}, kShl{7, "shl"}, kLShr{8, "lshr"}, kAShr{9, "ashr"}, kAnd{10, "and"}, kOr{11, "or"},
    kXor{12, "xor"}, kFAdd{0, "fadd"}, kFSub{1, "fsub"}, kFMul{2, "fmul"}, kFDiv{4, "fdiv"},

    kTrunc{0, "trunc"}, kZExt{1, "zext"}, kSExt{2, "sext"}, kFPToUI{3, "fptoui"}, kFPToSI{4, "fptosi"},
    kUIToFP{5, "uitofp"}, kSIToFP{6, "sitofp"}, kFPTrunc{7, "fptrunc"}, kFPExt{8, "fpext"}, kBitCast{11, "bitcast"},

    kFEq{1, "fcmp oeq"}, kFLt{4, "fcmp olt"}, kFLe{5, "fcmp ole"}, kFNe{14, "fcmp une"}, kEq{32, "icmp eq"},
    kNe{33, "icmp ne"}, kULt{36, "icmp ult"}, kULe{37, "icmp ule"}, kSLt{40, "icmp slt"}, kSLe{41, "icmp sle"};
// clang-format on

/// What a declared function may do.
enum class Effect : uint8_t { any, none, reads, synchronizes };

struct Block;

struct Value {
  enum class Kind : uint8_t {
    // Constants. A `literal` with no bits set may be of any type.
    literal,
    undef,
    words,
    // These have names. A global's operand is its initialiser.
    global,
    function,
    // Instructions, with their operands in the order of LLVM's text. A call's first is the function.
    binary,
    cast,
    compare,
    select,
    extract,
    phi,
    allocate,
    element,
    load,
    call,
    store,
    atomic,
    compare_exchange,
    branch,
    leave,
  };

  Kind kind = Kind::undef;
  const Type* type = nullptr;
  std::vector<Value*> operands{};
  Code code{};
  /// A literal's, or the member to extract.
  uint64_t bits = 0;
  /// A branch's targets, or where a phi's operands come from.
  std::vector<const Block*> blocks{};
  std::vector<uint32_t> words{};
  std::string name{};
  Effect effect = Effect::any;

  // Set by Module::finish.
  bool is_used = false;
  uint32_t number = 0;

  bool has_result() const { return type->kind != Type::Kind::none; }
};

struct Block {
  std::vector<Value*> instructions;
  uint32_t number = 0;
};

/// A string, a constant or a list, whose members may be null.
struct Metadata {
  enum class Kind : uint8_t { text, value, list };

  Kind kind = Kind::list;
  std::string text;
  Value* value = nullptr;
  std::vector<const Metadata*> members;
  uint32_t number = 0;
};

class Module {
 public:
  Module();
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  const Type* type(Type::Kind kind, uint32_t size = 0, std::vector<const Type*> parts = {}, std::string name = {});
  const Type* none() { return type(Type::Kind::none); }
  const Type* integer(uint32_t bits) { return type(Type::Kind::integer, bits); }
  const Type* real(uint32_t bits) { return type(Type::Kind::real, bits); }
  const Type* pointer(const Type* to, uint32_t space = 0) { return type(Type::Kind::pointer, space, {to}); }
  const Type* array(const Type* of, uint32_t length) { return type(Type::Kind::array, length, {of}); }
  const Type* structure(std::string name, std::vector<const Type*> members) {
    return type(Type::Kind::structure, 0, std::move(members), std::move(name));
  }

  Value* literal(const Type* type, uint64_t bits);
  Value* i1(bool truth) { return literal(integer(1), truth ? 1 : 0); }
  Value* i8(uint32_t bits) { return literal(integer(8), bits); }
  Value* i32(uint32_t bits) { return literal(integer(32), bits); }
  Value* undef(const Type* type) { return constant(Value::Kind::undef, type, 0); }
  Value* words(std::vector<uint32_t> contents);
  /// Constant in address space 0, and writable in any other.
  Value* global(std::string name, Value* initializer, uint32_t space);
  /// The same name gives the same declaration.
  Value* function(const std::string& name, const Type* type, Effect effect);

  Block* make_block() { return &block_storage_.emplace_back(); }
  /// Puts the block next in the function. Instructions then go at its end.
  void begin(Block* block);
  Block* current() const { return blocks.back(); }
  Value* append(Value instruction) { return append_to(*current(), std::move(instruction)); }
  /// Adds what all the function's code may use.
  Value* append_to_entry(Value instruction) { return append_to(*blocks.front(), std::move(instruction)); }

  const Metadata* text(std::string text) { return describe({.kind = Metadata::Kind::text, .text = std::move(text)}); }
  const Metadata* value(Value* constant) { return describe({.kind = Metadata::Kind::value, .value = constant}); }
  const Metadata* list(std::vector<const Metadata*> members) { return describe({.members = std::move(members)}); }

  /// Drops the instructions that nothing needs. DXIL forbids some, and their types would ask for features.
  void sweep();
  /// Lists the globals, functions and constants that are in use, and numbers all values.
  void finish();

  std::string_view data_layout = kDataLayout;
  std::deque<Type> types;
  Value* entry_point = nullptr;
  /// In an order in which each value comes before its users, but for phis.
  std::vector<Block*> blocks;
  std::deque<Metadata> metadata;
  std::vector<std::pair<std::string_view, const Metadata*>> named_metadata;
  std::vector<const Value*> globals;
  std::vector<const Value*> functions;
  std::vector<const Value*> constants;

 private:
  Value* constant(Value::Kind kind, const Type* type, uint64_t bits);
  Value* append_to(Block& block, Value instruction);
  const Metadata* describe(Metadata node);

  std::deque<Value> values_;
  std::deque<Block> block_storage_;
  std::map<std::tuple<Type::Kind, uint32_t, std::vector<const Type*>, std::string>, const Type*> known_types_;
  std::map<std::tuple<Value::Kind, const Type*, uint64_t>, Value*> known_constants_;
  std::map<std::string, Value*> known_functions_;
  std::map<std::tuple<Metadata::Kind, std::string, Value*, std::vector<const Metadata*>>, const Metadata*> known_nodes_;
};

/// Both take a finished module. The text is LLVM's assembly language, with typed pointers.
std::vector<uint8_t> write_bitcode(const Module& module);
std::string write_text(const Module& module);

}  // namespace tachylite::dxil
