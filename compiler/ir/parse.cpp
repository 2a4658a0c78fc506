#include <cstring>
#include <unordered_map>

#include "compiler/ir/alu.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/scanner.h"
#include "compiler/ir/syntax.h"
#include "compiler/ir/text.h"

namespace tachylite::ir {
namespace {

template <typename T>
using Named = std::unordered_map<std::string_view, T*>;

/// Void past the last scalar.
Type scalar_type_at(const DataType& type, uint64_t index) {
  if (index >= type.scalar_count) return kVoid;
  if (type.element != nullptr) return scalar_type_at(*type.element, index % type.element->scalar_count);
  for (const Member& member : type.members) {
    if (index < member.type->scalar_count) return scalar_type_at(*member.type, index);
    index -= member.type->scalar_count;
  }
  return type.value.scalar();
}

/// Void where the operands are not such as to imply one.
Type implied_type(const Instruction& instruction, TypeTable& types) {
  const Op op = instruction.op();
  const Values& operands = instruction.operands();
  if (op == Op::deref_var) return ref_type(instruction.variable->storage, instruction.variable->type);
  if (operands.size() <= typed_source(op)) return kVoid;
  const Type own = operands[typed_source(op)]->type();
  if (instruction.has(Property::Alu)) return alu_result_type(op, own);
  if (op == Op::vec) return operands.size() <= kMaxComponents ? own.vector(operands.size()) : kVoid;
  if (op == Op::extract) return own.scalar();
  if (!own.is_ref()) return kVoid;
  const DataType& pointee = *own.pointee;
  if (op == Op::load_deref) return pointee.value;
  if (op == Op::deref_array) {
    if (pointee.element != nullptr) return ref_type(own.storage, pointee.element);
    return pointee.value.components > 1 ? ref_type(own.storage, types.value(pointee.value.scalar())) : kVoid;
  }
  const uint32_t index = instruction.attributes.get(Attribute::index);
  return index < pointee.members.size() ? ref_type(own.storage, pointee.members[index].type) : kVoid;
}

class Parser {
 public:
  Parser(std::string_view text, Shader& shader) : in_(text), shader_(shader) {}

  void parse() {
    if (in_.at_line_end()) in_.end_line();
    while (!in_.peek().empty()) {
      if (in_.accept("shader")) {
        parse_info(shader_.info);
      } else if (in_.accept("data")) {
        parse_data();
      } else if (in_.accept("var")) {
        parse_variable();
      } else if (in_.accept("func")) {
        parse_function();
      } else {
        in_.unexpected("'shader', 'data', 'var' or 'func'");
      }
      in_.end_line();
    }
    for (auto& [call, place] : calls_) call->callee = find(place, functions_, '@');
  }

 private:
  template <typename T>
  static T* find(Scanner& in, const Named<T>& known, char sign) {
    const auto found = known.find(in.peek_name(sign));
    if (found == known.end()) in.reject(fmt::format("{} is not defined", in.peek()));
    in.take();
    return found->second;
  }

  /// Takes a name that is new, and gives its entry to be filled.
  template <typename T>
  auto& declare(Named<T>& known, char sign) {
    const auto [entry, is_new] = known.try_emplace(in_.peek_name(sign));
    if (!is_new) in_.reject(fmt::format("{} is defined twice", in_.peek()));
    in_.take();
    return *entry;
  }

  void bind(Named<Value>::value_type& entry, Value* value) {
    entry.second = value;
    shader_.value_names.resize(shader_.value_count());
    shader_.value_names[value->id()] = entry.first;
  }

  void parse_info(ShaderInfo& info) {
    info.stage = in_.named<Stage>("a stage");
    while (!in_.at_line_end()) parse_field(info);
  }

  void parse_field(ShaderInfo& info) {
    for (const auto& [name, field] : kInfoFlags) {
      if (!in_.accept(name)) continue;
      info.*field = true;
      return;
    }
    for (const auto& [name, field, most, least] : kInfoNumbers) {
      if (!in_.accept(name)) continue;
      in_.expect("=");
      info.*field = in_.count();
      return;
    }
    if (!in_.accept("workgroup_size")) in_.unexpected("a property of a shader");
    for (size_t axis = 0; axis < info.workgroup_size.size(); ++axis) {
      in_.expect(axis == 0 ? "=" : ",");
      info.workgroup_size[axis] = in_.count();
    }
  }

  void parse_data() {
    std::vector<std::byte>& data = shader_.constant_data;
    in_.list([&] {
      const auto word = static_cast<uint32_t>(in_.scalar(in_.at_fraction() ? kF32 : kU32));
      data.resize(data.size() + sizeof word);
      std::memcpy(&data[data.size() - sizeof word], &word, sizeof word);
    });
  }

  void parse_variable() {
    auto& [name, variable] = declare(variables_, '@');
    in_.expect(":");
    variable = &shader_.add_variable(
        {std::string(name), in_.named<Storage>("a storage class"), in_.data_type(shader_.types()), in_.attributes()});
    if (!in_.accept("=")) return;
    std::vector<uint64_t>& scalars = variable->initializer.emplace();
    const DataType& type = *variable->type;
    in_.list([&] {
      // Whole numbers are bits, whatever the type.
      const Type scalar = scalar_type_at(type, scalars.size());
      const bool is_bits = scalar == kVoid || (scalar.is_float() && !in_.at_fraction());
      scalars.push_back(in_.scalar(is_bits ? uint_type(scalar == kVoid ? 64 : scalar.bits) : scalar));
    });
    if (scalars == std::vector<uint64_t>{0}) scalars.clear();
  }

  void parse_function() {
    auto& [name, function] = declare(functions_, '@');
    Function& made = *(function = &shader_.add_function(std::string(name)));
    values_.clear();
    labels_.clear();
    in_.expect("(");
    if (in_.peek() != ")") {
      in_.list([&] {
        auto& entry = declare(values_, '%');
        in_.expect(":");
        bind(entry, made.body->add_parameter(in_.type(shader_.types())));
      });
    }
    in_.expect(")");
    if (in_.accept("->")) in_.list([&] { made.result_types.push_back(in_.type(shader_.types())); });
    parse_region(*made.body);
  }

  void parse_region(Region& region) {
    in_.expect("{");
    in_.end_line();
    in_.nest([&] {
      for (Builder b(region); !in_.accept("}"); in_.end_line()) parse_instruction(b);
    });
  }

  Value* parse_operand() {
    const Scanner place = in_;
    Value* value = find(in_, values_, '%');
    if (value == nullptr) place.reject(fmt::format("{} is used in its own definition", place.peek()));
    return value;
  }

  void parse_instruction(Builder& b) {
    b.location.line = in_.line();
    std::vector<Named<Value>::value_type*> results;
    if (in_.peek().starts_with('%')) {
      in_.list([&] { results.push_back(&declare(values_, '%')); });
      in_.expect("=");
    }
    const Scanner start = in_;
    Instruction& instruction = b.instruction(in_.named<Op>(results.empty() ? "an operation or '}'" : "an operation"));
    const Op op = instruction.op();
    const int result_count = op_info(op).result_count;
    if (result_count != op_table::Many && std::ssize(results) != result_count) {
      start.reject(fmt::format("{} has {} results, not {}", name_of(op), result_count, results.size()));
    }
    parse_link(instruction);
    for (size_t index = 0; index < results.size() && !has_implied_type(op); ++index) {
      if (index > 0) in_.expect(",");
      instruction.add_result(in_.type(shader_.types()));
    }
    if (op == Op::const_) parse_constant(instruction);
    if (in_.peek().starts_with('%')) in_.list([&] { instruction.add_operand(parse_operand()); });
    if (op == Op::loop && !instruction.operands().empty()) parse_parameters(instruction);
    instruction.attributes = in_.attributes();
    if (has_implied_type(op) && instruction.add_result(implied_type(instruction, shader_.types()))->type() == kVoid) {
      start.reject(fmt::format("{} cannot take these operands", name_of(op)));
    }
    for (Region* region : instruction.regions()) {
      if (region != instruction.regions().front()) in_.expect("else");
      parse_region(*region);
    }
    for (size_t index = 0; index < results.size(); ++index) bind(*results[index], instruction.results()[index]);
  }

  /// The label, variable or function that follows the operation.
  void parse_link(Instruction& instruction) {
    const Op op = instruction.op();
    if (instruction.has(Property::Construct)) declare(labels_, '^').second = &instruction;
    if (op == Op::exit || op == Op::continue_) instruction.set_target(find(in_, labels_, '^'));
    if (op == Op::deref_var) instruction.variable = find(in_, variables_, '@');
    if (op == Op::call) {
      calls_.emplace_back(&instruction, in_);
      in_.peek_name('@');
      in_.take();
    }
  }

  void parse_constant(Instruction& constant) {
    for (unsigned component = 0; component < constant.type().components; ++component) {
      if (component > 0) in_.expect(",");
      constant.bits[component] = in_.scalar(constant.type());
    }
  }

  void parse_parameters(Instruction& loop) {
    for (size_t index = 0; index < loop.operands().size(); ++index) {
      in_.expect(index == 0 ? "(" : ",");
      bind(declare(values_, '%'), loop.body().add_parameter(loop.operand(index)->type()));
    }
    in_.expect(")");
  }

  Scanner in_;
  Shader& shader_;
  Named<Variable> variables_;
  Named<Function> functions_;
  Named<Value> values_;
  Named<Instruction> labels_;
  std::vector<std::pair<Instruction*, Scanner>> calls_;  // A function may be defined after its callers.
};

}  // namespace

std::unique_ptr<Shader> parse(std::string_view text) {
  auto shader = std::make_unique<Shader>();
  Parser(text, *shader).parse();
  return shader;
}

}  // namespace tachylite::ir
