// Inputs and outputs that several invocations share stay in memory: a primitive's vertices, a patch, a mesh. Their
// outermost index chooses a record, and the rest of a path a word in it.
#include <algorithm>

#include "base/error.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"
#include "compiler/library/stage_values.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/io_locations.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Attribute;
using ir::Builtin;
using ir::Op;
using ir::Stage;
using ir::Storage;

bool is_of_patch(const ir::Variable& variable) {
  const auto builtin = variable.attributes.get<Builtin>(Attribute::builtin);
  if (builtin == Builtin::tess_level_outer || builtin == Builtin::tess_level_inner) return true;
  const ir::DataType* type = variable.type;
  while (type->element != nullptr) type = type->element;
  const auto marked = [](const ir::Member& member) { return member.attributes.has(Attribute::patch); };
  return variable.attributes.has(Attribute::patch) || std::ranges::any_of(type->members, marked);
}

bool lies_in_record(Stage stage, const ir::Variable& variable) {
  if (variable.storage == Storage::output) return stage == Stage::tess_control || stage == Stage::mesh;
  if (stage != Stage::tess_control && stage != Stage::tess_evaluation && stage != Stage::geometry) return false;
  const auto builtin = variable.attributes.get<Builtin>(Attribute::builtin);
  return builtin == Builtin::none || (builtin != Builtin::primitive_id && builtin_words(builtin).count != 0);
}

bool is_of_mesh_primitive(const ir::Attributes& decorations) {
  const auto builtin = decorations.get<Builtin>(Attribute::builtin);
  if (builtin == Builtin::none) return decorations.has(Attribute::patch);
  return builtin != Builtin::position && builtin != Builtin::point_size && builtin != Builtin::clip_distance &&
         builtin != Builtin::cull_distance;
}

uint32_t words_per_scalar(ir::Type type) { return type.bits == 64 ? 2 : 1; }

/// The words that one load or store reaches.
class Access {
 public:
  Access(ir::Builder& b, std::span<ir::Instruction* const> path)
      : b_(b),
        variable_(*path.front()->variable),
        decorations_(variable_.attributes),
        record_(b.u32(0)),
        added_(record_) {
    const bool is_mesh = b.shader().info.stage == Stage::mesh;
    bool of_patch = !is_mesh && is_of_patch(variable_);
    path = path.subspan(1);
    if (!of_patch) {
      if (path.empty() || variable_.type->element == nullptr) fail("'{}' must be an array", variable_.name);
      record_ = path.front()->operand(1);
      path = path.subspan(1);
    }
    for (const ir::Instruction* step : path) follow(*step);
    out_of_range_ |=
        decorations_.has(Attribute::builtin) && decorations_.get<Builtin>(Attribute::builtin) == Builtin::none;
    of_patch |= is_mesh && is_of_mesh_primitive(decorations_);
    if (variable_.storage == Storage::input) {
      kind_ = of_patch ? ir::Record::patch_input : ir::Record::input;
    } else {
      kind_ = of_patch ? ir::Record::patch_output : ir::Record::output;
    }
  }

  ir::Value* load(ir::Type type) {
    if (out_of_range_) return b_.zero(type);
    const uint32_t count = type.components * words_per_scalar(type);
    ir::Values words;
    for (uint32_t first = 0; first < count; first += ir::kMaxComponents) {
      const uint32_t length = std::min(count - first, ir::kMaxComponents);
      ir::Attributes given = attributes(first, length);
      given.set(Attribute::reorderable, variable_.storage == Storage::input);
      ir::Value* run = b_.value(Op::load_record, ir::kU32.vector(length), {record_, added_}, std::move(given));
      std::ranges::copy(b_.components(run), std::back_inserter(words));
    }
    ir::Values scalars;
    for (auto word = words.begin(); word != words.end(); word += words_per_scalar(type)) {
      if (type.bits == 64) {
        scalars.push_back(b_.reinterpret(b_.vec({word[0], word[1]}), type.scalar()));
      } else {
        scalars.push_back(type.is_bool() ? b_.ine(*word, 0) : library::from_word(b_, *word, type.scalar()));
      }
    }
    return b_.vec(scalars);
  }

  void store(ir::Value* value) {
    if (variable_.storage == Storage::input) fail("an input cannot be written");
    if (out_of_range_) return;
    ir::Values words;
    for (ir::Value* scalar : b_.components(value)) {
      ir::Value* run =
          scalar->type().bits == 64 ? b_.reinterpret(scalar, ir::kU32.vector(2)) : library::to_word(b_, scalar);
      std::ranges::copy(b_.components(run), std::back_inserter(words));
    }
    for (uint32_t first = 0; first < words.size(); first += ir::kMaxComponents) {
      const uint32_t length = std::min<uint32_t>(words.size() - first, ir::kMaxComponents);
      ir::Attributes given = attributes(first, length);
      given.set(Attribute::invariant, decorations_.has(Attribute::invariant));
      ir::Value* run = b_.vec({words.begin() + first, words.begin() + first + length});
      b_.instruction(Op::store_record, {record_, added_, run}, std::move(given));
    }
  }

 private:
  void follow(const ir::Instruction& step) {
    const ir::DataType& parent = *step.operand(0)->type().pointee;
    if (step.op() == Op::deref_member) {
      decorations_ = member_decorations(parent, decorations_, step.attributes.get(Attribute::index));
      return;
    }
    uint32_t stride_words = 1;
    if (!decorations_.has(Attribute::builtin)) {
      stride_words = parent.element != nullptr ? location_count(*parent.element) * 4 : words_per_scalar(parent.value);
    }
    const uint32_t last = std::max(element_count(parent), 1U) - 1;
    if (const std::optional<uint64_t> index = step.operand(1)->constant()) {
      out_of_range_ |= *index > last;
      skipped_ += *index * stride_words;
    } else {
      added_ = b_.iadd(added_, b_.imul(b_.umin(step.operand(1), last), stride_words));
      most_added_ += uint64_t{last} * stride_words;
    }
  }

  ir::Attributes attributes(uint32_t first, uint32_t count) const {
    const auto builtin = decorations_.get<Builtin>(Attribute::builtin);
    const WordRange range = builtin != Builtin::none ? builtin_words(builtin) : WordRange{0, ir::kMaxLocations * 4};
    const uint64_t word = skipped_ + first + (builtin != Builtin::none ? 0 : first_word(decorations_));
    if (word + most_added_ + count > range.count) {
      if (builtin != Builtin::none) fail("the built-in {} is too long, or not of this stage", ir::name_of(builtin));
      fail("an input or output lies past the {} locations", ir::kMaxLocations);
    }
    ir::Attributes result = {{Attribute::record, kind_}, {Attribute::index, range.first + word}};
    if (most_added_ != 0) result.set(Attribute::extent, most_added_ + 1);
    if (builtin != Builtin::none) result.set(Attribute::builtin, builtin);
    return result;
  }

  ir::Builder& b_;
  const ir::Variable& variable_;
  ir::Attributes decorations_;
  ir::Record kind_ = ir::Record::input;
  ir::Value* record_;
  /// Words from indices that are known only at run time, and from the others.
  ir::Value* added_;
  uint64_t most_added_ = 0;
  uint64_t skipped_ = 0;
  bool out_of_range_ = false;
};

ir::Rewritten lower(ir::Builder& b, ir::Instruction& access) {
  if (access.op() != Op::load_deref && access.op() != Op::store_deref) return nullptr;
  const Storage storage = access.operand(0)->type().storage;
  if (storage != Storage::input && storage != Storage::output) return nullptr;
  const std::vector<ir::Instruction*> path = deref_path(*access.operand(0));
  if (path.empty() || !lies_in_record(b.shader().info.stage, *path.front()->variable)) return nullptr;
  if (access.op() == Op::load_deref) return Access(b, path).load(access.type());
  Access(b, path).store(access.operand(1));
  return ir::Rewritten::removed();
}

}  // namespace

bool lower_records(ir::Shader& shader) {
  if (shader.info.stage == Stage::vertex || shader.info.stage == Stage::fragment) return false;
  if (!ir::rewrite(shader, lower)) return false;
  remove_unused_derefs(shader);
  remove_unnamed_variables(shader, {Storage::input, Storage::output});
  return true;
}

}  // namespace tachylite::passes
