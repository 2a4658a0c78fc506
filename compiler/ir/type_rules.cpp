#include "compiler/ir/type_rules.h"

#include <algorithm>
#include <bit>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/builtin_shape.h"
#include "compiler/ir/image_access.h"
#include "compiler/ir/memory_access.h"
#include "compiler/ir/names.h"
#include "compiler/ir/text.h"

namespace tachylite::ir {
namespace {

using Action = MemoryAccess::Action;

constexpr Builtin kBuiltins[] = {
#define TL_BUILTIN(name, spirv) Builtin::name,
#include "compiler/ir/builtins.inc"
#undef TL_BUILTIN
};

// The largest value of each attribute, from the way that it is spelt.
constexpr uint32_t Number = UINT32_MAX;
constexpr uint32_t Flag = 1;
constexpr uint32_t OpName = std::size(op_table::kOps) - 1;
constexpr uint32_t BuiltinName = std::size(kBuiltins) - 1;
constexpr uint32_t largest(uint32_t value) { return value; }
constexpr uint32_t largest(std::string_view names) { return std::ranges::count(names, ' '); }
constexpr uint32_t kLargestValues[] = {
#define TL_ATTRIBUTE(name, spelling) largest(spelling),
#include "compiler/ir/attributes.inc"
#undef TL_ATTRIBUTE
};

void require(bool holds, const Value* value, std::string_view role) {
  if (!holds) fail("cannot have a {} as its {}", to_string(value->type()), role);
}

void expect(const Value* value, Type type, std::string_view role) {
  if (value->type() == type) return;
  fail("needs a {} as its {}, not a {}", to_string(type), role, to_string(value->type()));
}

void expect_operands(const Instruction& instruction, size_t count) {
  if (instruction.operands().size() != count) fail("has {} operands, not {}", instruction.operands().size(), count);
}

bool is_number(Type type) { return type.is_uint() || type.is_float(); }

void check_arithmetic(const Instruction& instruction) {
  const Op op = instruction.op();
  const OpInfo& info = op_info(op);
  const Type own = instruction.operand(typed_source(op))->type();
  for (int index = 0; index < info.operand_count; ++index) {
    const Value* source = instruction.operand(index);
    require(is_in_class(source->type(), info.source_classes[index]), source, "source");
    expect(source, alu_source_type(op, index, own), "source");
  }
  if (!info.has(Property::Conversion)) return expect(instruction.result(), alu_result_type(op, own), "result");
  const Type type = instruction.type();
  const bool sizes_fit = op != Op::bitcast || (type.bits == own.bits && !type.is_ref() && !own.is_ref());
  if (!is_in_class(type, info.result_class) || type.components != own.components || !sizes_fit) {
    fail("cannot convert a {} to a {}", to_string(own), to_string(type));
  }
}

void check_constant(const Instruction& instruction) {
  const Type type = instruction.type();
  require(!type.is_ref(), instruction.result(), "result");
  for (unsigned component = 0; component < type.components; ++component) {
    if (instruction.bits[component] > low_bits(type.bits)) fail("has more bits than a {}", to_string(type));
  }
}

void check_vec(const Instruction& instruction) {
  require(instruction.type().components > 1, instruction.result(), "result");
  expect_operands(instruction, instruction.type().components);
  for (const Value* part : instruction.operands()) expect(part, instruction.type().scalar(), "component");
}

void check_extract(const Instruction& instruction) {
  const Type vector = instruction.operand(0)->type();
  const uint32_t index = instruction.attributes.get(Attribute::index);
  if (index >= vector.components) fail("reads component {} of a {}", index, to_string(vector));
  expect(instruction.result(), vector.scalar(), "result");
}

/// `first` is the position of the value among the operands.
void check_atomic(const Instruction& instruction, size_t first) {
  const auto atomic = instruction.attributes.get<Atomic>(Attribute::atomic);
  expect_operands(instruction, first + (atomic == Atomic::compare_exchange ? 2 : 1));
  const Type type = instruction.type();
  const bool moves_bits = atomic == Atomic::exchange || atomic == Atomic::compare_exchange;
  const bool kind_fits = moves_bits ? is_number(type) : atomic >= Atomic::fadd ? type.is_float() : type.is_uint();
  require(kind_fits && type.components == 1, instruction.result(), "result");
  for (size_t index = first; index < instruction.operands().size(); ++index) {
    expect(instruction.operand(index), type, "value");
  }
}

const DataType& pointee(const Instruction& instruction, size_t operand = 0) {
  if (operand >= instruction.operands().size()) fail("has no reference");
  const Value* ref = instruction.operand(operand);
  require(ref->type().is_ref(), ref, "reference");
  return *ref->type().pointee;
}

void expect_part(const Instruction& instruction, const DataType* part) {
  expect(instruction.result(), ref_type(instruction.operand(0)->type().storage, part), "result");
}

void check_deref_array(const Instruction& instruction) {
  const DataType& array = pointee(instruction);
  expect(instruction.operand(1), kU32, "index");
  if (array.form == DataType::Form::array) return expect_part(instruction, array.element);
  require(array.form == DataType::Form::value && array.value.components > 1, instruction.operand(0), "array");
  expect_part(instruction, instruction.region()->shader().types().value(array.value.scalar()));
}

/// Layouts may differ. Members that repeat a pair of types are skipped, or nested copies would take exponential time.
bool have_one_shape(const DataType& a, const DataType& b, std::vector<std::array<const DataType*, 2>>& matched) {
  if (&a == &b || std::ranges::find(matched, std::array{&a, &b}) != matched.end()) return true;
  if (a.form != b.form || a.value != b.value || a.length != b.length || a.members.size() != b.members.size()) {
    return false;
  }
  if (a.element != nullptr && !have_one_shape(*a.element, *b.element, matched)) return false;
  for (size_t index = 0; index < a.members.size(); ++index) {
    if (!have_one_shape(*a.members[index].type, *b.members[index].type, matched)) return false;
  }
  if (!a.members.empty()) matched.push_back({&a, &b});
  return true;
}

void check_copy(const Instruction& instruction) {
  const DataType& to = pointee(instruction, 0);
  const DataType& from = pointee(instruction, 1);
  std::vector<std::array<const DataType*, 2>> matched;
  if (!have_one_shape(to, from, matched)) fail("copies a {} to a {}", to_string(from), to_string(to));
}

/// The operand that `sampling` calls for follows `first` others.
void check_sampling(const Instruction& instruction, size_t first) {
  const auto sampling = instruction.attributes.get<Sampling>(Attribute::sampling);
  expect_operands(instruction, first + (sampling >= Sampling::at_sample ? 1 : 0));
  if (sampling == Sampling::at_sample) expect(instruction.operand(first), kU32, "sample");
  if (sampling == Sampling::at_offset) expect(instruction.operand(first), kF32.vector(2), "offset");
}

void check_varying(const Instruction& instruction, const Value* value, std::string_view role) {
  require(!value->type().is_ref(), value, role);
  const uint32_t location = instruction.attributes.get(Attribute::location);
  const uint64_t last = uint64_t{instruction.attributes.get(Attribute::component)} + value->type().components - 1;
  if (location >= kMaxLocations || last >= 4)
    fail("names component {} of location {}, which does not exist", last, location);
}

void check_builtin(const Instruction& instruction, const Value* value, std::string_view role) {
  expect(value, shape_of(instruction.attributes.get<Builtin>(Attribute::builtin)).type, role);
  check_varying(instruction, value, role);
}

void check_memory(const Instruction& instruction, const MemoryAccess& access) {
  const size_t address_count = 1 + (access.space <= Space::physical ? 1 : 0) + (access.space == Space::buffer ? 1 : 0);
  if (access.action == Action::atomic) check_atomic(instruction, address_count);
  if (access.base != nullptr) expect(access.base, kU64, "base");
  expect(access.offset, kU32, "offset");
  if (access.size != nullptr) expect(access.size, kU32, "size");
  const Value* data = access.action == Action::store ? access.value : instruction.result();
  require(is_number(data->type()), data, "data");
}

void check_image_operands(const Instruction& instruction, const ImageAccess& access) {
  const auto check = [](const Value* value, Kind kind, unsigned least, unsigned most, std::string_view role) {
    if (value == nullptr) return;
    const Type type = value->type();
    require(type.kind == kind && type.components >= least && type.components <= most, value, role);
  };
  const auto dimension = instruction.attributes.get<Dimension>(Attribute::dimension);
  const bool is_line = dimension == Dimension::d1 || dimension == Dimension::buffer;
  const unsigned axes = is_line ? 1 : dimension == Dimension::d3 || dimension == Dimension::cube ? 3 : 2;
  const Op op = instruction.op();
  const bool filters = op == Op::image_sample || op == Op::image_gather || op == Op::image_lod;
  const bool names_layer = instruction.attributes.has(Attribute::arrayed) && op != Op::image_lod &&
                           dimension != Dimension::subpass && (filters || dimension != Dimension::cube);
  const Kind position = filters ? Kind::real : Kind::uint;
  expect(access.image, kU64, "image");
  if (access.sampler != nullptr) expect(access.sampler, kU64, "sampler");
  check(access.coordinate, position, axes + (names_layer ? 1 : 0), kMaxComponents, "coordinate");
  check(access.lod, position, 1, 1, "lod");
  check(access.sample, Kind::uint, 1, 1, "sample");
  check(access.offset, Kind::uint, axes, kMaxComponents, "offset");
  for (const Value* offsets : {access.offsets_x, access.offsets_y}) check(offsets, Kind::uint, 4, 4, "offsets");
  for (const Value* gradient : {access.ddx, access.ddy}) check(gradient, Kind::real, axes, kMaxComponents, "gradient");
  for (const Value* scalar : {access.projector, access.compare, access.bias, access.min_lod}) {
    check(scalar, Kind::real, 1, 1, "projector, reference, bias or least lod");
  }
}

void check_image(const Instruction& instruction) {
  const uint32_t present = instruction.attributes.get(Attribute::operands);
  if (present > low_bits(sizeof(ImageAccess) / sizeof(Value*))) fail("has an unknown operand");
  expect_operands(instruction, std::popcount(present));
  const ImageAccess access = image_access(instruction);
  const Op op = instruction.op();
  const auto need = [](bool needed, const Value* value, std::string_view role) {
    if (needed && value == nullptr) fail("has no {}", role);
  };
  const bool is_query = op == Op::image_size || op == Op::image_levels || op == Op::image_samples;
  need(true, access.image, "image");
  need(op == Op::image_sample || op == Op::image_gather || op == Op::image_lod, access.sampler, "sampler");
  need(!is_query, access.coordinate, "coordinate");
  need(op == Op::image_store || op == Op::image_atomic, access.value, "value");
  if ((access.ddx == nullptr) != (access.ddy == nullptr)) fail("has one gradient without the other");
  if ((access.offsets_x == nullptr) != (access.offsets_y == nullptr)) fail("has offsets on one axis only");
  if (op == Op::image_gather && instruction.attributes.get(Attribute::component) >= 4) fail("names no component");
  check_image_operands(instruction, access);
  if (op == Op::image_atomic)
    check_atomic(instruction, std::popcount(present) - (access.comparator != nullptr ? 2 : 1));
  const Value* data = op == Op::image_store ? access.value : instruction.result();
  require(is_query ? data->type().is_uint() : is_number(data->type()), data, "data");
}

void check_reduction(const Instruction& instruction) {
  const auto operation = instruction.attributes.get<Op>(Attribute::operation);
  const OpInfo& info = op_info(operation);
  const bool combines = info.has(Property::Alu) && info.operand_count == 2 && is_generic(info.result_class);
  if (!combines || !is_in_class(instruction.type(), info.source_classes[0])) {
    fail("cannot combine a {} with {}", to_string(instruction.type()), name_of(operation));
  }
  const uint32_t cluster = instruction.attributes.get(Attribute::cluster);
  if (cluster != 0 && !std::has_single_bit(cluster)) fail("has clusters of {}, which is no power of two", cluster);
  expect(instruction.operand(0), instruction.type(), "value");
}

void check_lane_exchange(const Instruction& instruction) {
  require(!instruction.type().is_ref(), instruction.result(), "result");
  expect(instruction.operand(0), instruction.type(), "value");
  if (instruction.operands().size() == 2) expect(instruction.operand(1), kU32, "lane");
}

/// For the operations whose types are all fixed.
void check_signature(const Instruction& instruction, Type result, Type operands = kVoid) {
  if (result != kVoid) expect(instruction.result(), result, "result");
  for (const Value* operand : instruction.operands()) expect(operand, operands, "operand");
}

void check_operands(const Instruction& instruction, std::initializer_list<Type> types) {
  size_t index = 0;
  for (const Type type : types) expect(instruction.operand(index++), type, "operand");
}

void check_call_data(const Value* words) { require(words->type().scalar() == kU32, words, "data"); }

void check_types(const Instruction& instruction) {
  const Values& operands = instruction.operands();
  const Value* result = instruction.results().empty() ? nullptr : instruction.result();
  const uint32_t index = instruction.attributes.get(Attribute::index);
  switch (instruction.op()) {
    case Op::const_: return check_constant(instruction);
    case Op::vec: return check_vec(instruction);
    case Op::extract: return check_extract(instruction);
    case Op::if_: return expect(operands[0], kBool, "condition");

    case Op::deref_member:
      if (index >= pointee(instruction).members.size())
        fail("names no member of a {}", to_string(pointee(instruction)));
      return expect_part(instruction, pointee(instruction).members[index].type);
    case Op::deref_array: return check_deref_array(instruction);
    case Op::deref_offset:
      require(operands[1]->type() == kU32 || operands[1]->type() == kU64, operands[1], "count");
      return expect_part(instruction, &pointee(instruction));
    case Op::deref_cast:
      require(operands[0]->type().is_ref() || operands[0]->type() == kU64, operands[0], "source");
      return require(result->type().is_ref(), result, "result");
    case Op::deref_address:
      require(operands[0]->type().is_ref(), operands[0], "reference");
      return expect(result, kU64, "result");
    case Op::deref_length:
      require(pointee(instruction).form == DataType::Form::array, operands[0], "array");
      return expect(result, kU32, "result");
    case Op::load_deref: return expect(result, pointee(instruction).value, "result");
    case Op::store_deref: return expect(operands[1], pointee(instruction).value, "value");
    case Op::copy_deref: return check_copy(instruction);
    case Op::atomic_deref: expect(result, pointee(instruction).value, "result"); return check_atomic(instruction, 1);
    case Op::interpolate_deref:
      expect(result, pointee(instruction).value, "result");
      require(operands[0]->type().storage == Storage::input, operands[0], "input");
      return check_sampling(instruction, 1);

    case Op::load_interpolated: check_sampling(instruction, 0); [[fallthrough]];
    case Op::load_input: return check_varying(instruction, result, "result");
    case Op::store_output: return check_varying(instruction, operands[0], "value");
    case Op::load_builtin: return check_builtin(instruction, result, "result");
    case Op::store_builtin: return check_builtin(instruction, operands[0], "value");
    case Op::load_record:
    case Op::store_record: {
      const Value* words = result != nullptr ? result : operands[2];
      require(words->type().scalar() == kU32, words, "words");
      expect(operands[0], kU32, "record");
      return expect(operands[1], kU32, "offset");
    }
    case Op::set_mesh_outputs:
    case Op::launch_mesh:
    case Op::emit_vertex:
    case Op::end_primitive: return check_signature(instruction, kVoid, kU32);
    case Op::ddx:
    case Op::ddy: require(result->type().is_float(), result, "result"); return check_lane_exchange(instruction);

    case Op::trace_ray:
      return check_operands(instruction,
                            {kU64, kU32, kU32, kU32, kU32, kU32, kF32.vector(3), kF32, kF32.vector(3), kF32});
    case Op::execute_callable: return check_operands(instruction, {kU32});
    case Op::report_intersection: return check_operands(instruction, {kF32, kU32});
    case Op::load_call_data: return check_call_data(result);
    case Op::store_call_data: return check_call_data(operands[0]);
    case Op::stack_address: return check_signature(instruction, kU64);

    case Op::buffer_size: return check_signature(instruction, kU32, kU64);
    case Op::resource_handle:
    case Op::descriptor: return check_signature(instruction, kU64, kU32);
    case Op::image_sample:
    case Op::image_gather:
    case Op::image_fetch:
    case Op::image_load:
    case Op::image_store:
    case Op::image_atomic:
    case Op::image_size:
    case Op::image_levels:
    case Op::image_samples:
    case Op::image_lod: return check_image(instruction);

    case Op::ballot: return check_signature(instruction, kU64, kBool);
    case Op::is_helper:
    case Op::elect:
    case Op::any_in_batch:
    case Op::vote_any:
    case Op::vote_all: return check_signature(instruction, kBool, kBool);
    case Op::vote_equal:
      require(!operands[0]->type().is_ref(), operands[0], "value");
      return expect(result, kBool, "result");
    case Op::reduce:
    case Op::inclusive_scan:
    case Op::exclusive_scan: return check_reduction(instruction);
    case Op::read_first:
    case Op::shuffle:
    case Op::quad_swizzle:
    case Op::read_lane:
    case Op::shuffle_xor:
    case Op::shuffle_up:
    case Op::shuffle_down:
    case Op::quad_broadcast: return check_lane_exchange(instruction);

    case Op::invocation_index: return check_signature(instruction, kU32);
    case Op::kernel_argument:
      if (index > static_cast<uint32_t>(KernelArgument::word3)) fail("names no argument");
      [[fallthrough]];
    case Op::exchange_address: return check_signature(instruction, kU64);
    default:
      if (const std::optional<MemoryAccess> access = memory_access(instruction)) check_memory(instruction, *access);
  }
}

/// Passes know some families of operations by an attribute. Any other is ignored where it has no meaning.
void check_family(const Instruction& instruction) {
  struct Family {
    Attribute mark;
    Op first;
    Op last;
  };
  constexpr Family kFamilies[] = {{Attribute::operands, Op::image_sample, Op::image_lod},
                                  {Attribute::area, Op::load_call_data, Op::store_call_data},
                                  {Attribute::operation, Op::reduce, Op::exclusive_scan},
                                  {Attribute::builtin, Op::load_input, Op::store_record}};
  for (const auto& [mark, first, last] : kFamilies) {
    if (instruction.attributes.has(mark) && (instruction.op() < first || instruction.op() > last)) {
      fail("cannot have the attribute {}", name_of(mark));
    }
  }
}

bool is_valid(Type type) {
  if (type.is_ref()) return type.pointee != nullptr && type.storage != Storage::none && type.components == 1;
  if (type.components == 0 || type.components > kMaxComponents) return false;
  if (type.is_bool()) return type.bits == 1;
  return is_number(type) && std::has_single_bit(type.bits) && type.bits >= (type.is_float() ? 16 : 8) &&
         type.bits <= 64;
}

}  // namespace

void check_type(Type type) {
  if (!is_valid(type)) fail("has a value of type {}", type.is_ref() ? "ref to nothing" : to_string(type));
}

void check_attributes(const Attributes& attributes) {
  for (const auto& [key, value] : attributes.entries()) {
    if (value > kLargestValues[static_cast<size_t>(key)]) fail("has no {} numbered {}", name_of(key), value);
  }
}

void check_operation(const Instruction& instruction) {
  const OpInfo& info = op_info(instruction.op());
  if (info.operand_count != op_table::Many) expect_operands(instruction, info.operand_count);
  if (info.result_count != op_table::Many && std::ssize(instruction.results()) != info.result_count) {
    fail("has {} results, not {}", instruction.results().size(), info.result_count);
  }
  for (const Value* result : instruction.results()) check_type(result->type());
  check_attributes(instruction.attributes);
  check_family(instruction);
  if (info.has(Property::Alu)) return check_arithmetic(instruction);
  check_types(instruction);
}

}  // namespace tachylite::ir
