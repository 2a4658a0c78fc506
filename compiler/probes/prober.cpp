#include "compiler/probes/prober.h"

#include <set>
#include "compiler/ir/rewrite.h"
#include "compiler/library/exchange.h"
#include "compiler/probes/probes.h"

namespace tachylite::probes {
namespace {

using ir::Attribute;
using ir::Builtin;
using ir::kU32;
using ir::Op;
using ir::Stage;

bool has_probes(const ir::Shader& shader) {
  bool found = false;
  ir::for_each_instruction(shader, [&](const ir::Instruction& instruction) { found |= instruction.op() == Op::probe; });
  return found;
}

ir::Values as_words(ir::Builder& b, const ir::Values& values) {
  ir::Values words;
  for (ir::Value* value : values) {
    for (ir::Value* scalar : b.components(value)) {
      if (scalar->type().bits == 64) {
        for (ir::Value* half : b.components(b.reinterpret(scalar, kU32.vector(2)))) words.push_back(half);
      } else {
        words.push_back(b.u2u(scalar->type().is_float() ? b.bitcast(scalar, scalar->type().as_uint()) : scalar, kU32));
      }
    }
  }
  return words;
}

}  // namespace

Prober::Prober(ir::Shader& shader, const compiler::ShaderSource& source, const abi::ResourceLayout& layout,
               Catalog& catalog)
    : shader(shader),
      facts(source.words),
      layout(layout),
      catalog(catalog),
      entry(catalog.add_entry()),
      robustness(catalog.robustness) {
  robustness.buffers = source.robust_buffers.value_or(robustness.buffers);
  robustness.images = source.robust_images.value_or(robustness.images);
  entry.stage = shader.info.stage;
  entry.workgroup_size = shader.info.workgroup_size;
  entry.files = facts.source_files(shader.source_files);
  shader.info.catalog_entry = entry.number;
  if (catalog.settings().profile_folder.empty()) return;
  entry.words.assign(source.words.begin(), source.words.end());
  std::set<uint32_t> seen;
  ir::for_each_instruction(shader, [&](const ir::Instruction& instruction) {
    const auto [file, line, word] = instruction.location;
    if (file != 0 && seen.insert(word).second) entry.locations.push_back({file, line, word});
  });
}

uint32_t Prober::add_site(const ir::Builder& b, Site site) {
  site.shader = &entry;
  site.location = {b.location.file, b.location.line, b.location.word};
  site.opcode = facts.at(b.location.word).name();
  const bool takes_tag = site.tag == entry.tagged_sites.size();
  const uint32_t number = catalog.add_site(std::move(site));
  if (takes_tag) entry.tagged_sites.push_back(&catalog.site(number));
  return number;
}

ir::Values Prober::identity(ir::Builder& b) const {
  const auto scalar = [&](Builtin builtin) { return b.load_builtin(builtin, kU32); };
  const Stage stage = shader.info.stage;
  ir::Values words;
  if (has_workgroups(stage)) {
    words = b.components(b.load_builtin(Builtin::workgroup_id, kU32.vector(3)));
    words.push_back(scalar(Builtin::local_invocation_index));
  } else if (ir::is_ray_stage(stage)) {
    words = b.components(b.load_builtin(Builtin::launch_id, kU32.vector(3)));
  } else if (stage == Stage::fragment) {
    words = b.components(b.f2u(b.slice(b.load_builtin(Builtin::frag_coord, ir::kF32.vector(4)), 0, 2), kU32));
  } else if (stage == Stage::vertex) {
    words = {scalar(Builtin::vertex_index), scalar(Builtin::instance_index)};
  } else {
    words = {scalar(Builtin::primitive_id)};
    if (stage != Stage::tess_evaluation) words.push_back(scalar(Builtin::invocation_id));
  }
  words.resize(kIdentityWords, b.u32(0));
  return words;
}

ir::Instruction& Prober::build(ir::Builder& b, Site site, std::span<ir::Value* const> words) {
  ir::Values operands = identity(b);
  operands.insert(operands.end(), words.begin(), words.end());
  return b.instruction(Op::probe, std::move(operands), {{Attribute::index, add_site(b, std::move(site))}});
}

void Prober::probe(ir::Builder& b, Site site, const ir::Values& values) {
  probe_if(b, b.boolean(true), std::move(site), values);
}

void Prober::probe_if(ir::Builder& b, ir::Value* condition, Site site, const ir::Values& values) {
  if (condition->constant() == 0) return;
  if (shader.info.stage == Stage::fragment) condition = b.iand(condition, b.inot(b.value(Op::is_helper, ir::kBool)));
  const auto body = [&] {
    const ir::Values words = as_words(b, values);
    std::span<ir::Value* const> rest = words;
    for (; rest.size() > kMaxValueWords; rest = rest.subspan(kMaxValueWords)) {
      build(b, {.kind = Kind::more_values}, rest.first(kMaxValueWords));
    }
    build(b, std::move(site), rest);
  };
  if (condition->constant()) return body();
  b.if_then(condition, body);
}

ir::Value* Prober::probe_for_answer(ir::Builder& b, Site site, const ir::Values& values) {
  return build(b, std::move(site), as_words(b, values)).add_result(kU32);
}

ir::Value* shown(ir::Builder& b, Site& site, ir::Value* value, bool is_signed) {
  using Number = Shape::Number;
  const ir::Type type = value->type();
  const Number integer = is_signed ? Number::signed_integer : Number::unsigned_integer;
  site.shapes.push_back({type.is_bool()    ? Number::boolean
                         : type.is_float() ? Number::real
                                           : integer,
                         type.components, type.bits});
  if (type.bits >= 32 || type.is_bool()) return value;
  return type.is_float() ? b.f2f(value, ir::kF32) : is_signed ? b.i2i(value, kU32) : value;
}

Instrumenter::Instrumenter(ir::Shader& shader, const compiler::ShaderSource* source, const abi::ResourceLayout* layout,
                           Catalog* catalog) {
  if (catalog == nullptr || layout == nullptr || source == nullptr) return;
  if (catalog->settings().any() || has_probes(shader))
    prober_ = std::make_unique<Prober>(shader, *source, *layout, *catalog);
}

Instrumenter::~Instrumenter() = default;

void Instrumenter::after_inlining() {
  if (!prober_) return;
  const InspectSettings& settings = prober_->catalog.settings();
  prober_->query_operations = find_query_operations(*prober_);
  // Counts come first, as they must not count the code of other probes.
  if (settings.profile_counts) add_counts(*prober_);
  if (settings.profile_counts) count_traversal_steps(*prober_);
  add_printfs(*prober_);
  if (settings.follow != InspectSettings::Follow::nothing) add_following(*prober_);
  if (settings.check) check_indices(*prober_);
  if (settings.check) check_rays(*prober_);
  if (settings.check_nan) check_finite(*prober_);
}

void Instrumenter::before_resources() {
  if (!prober_ || !prober_->catalog.settings().check) return;
  note_origins(*prober_);
  if (!prober_->shader.info.opencl) check_descriptors(*prober_);
  check_images(*prober_);
}

void Instrumenter::after_resources() {
  if (prober_ && prober_->catalog.settings().check) check_memory(*prober_);
}

bool remove_probes(ir::Shader& shader) {
  return ir::rewrite(shader, [](ir::Builder& b, const ir::Instruction& probe) -> ir::Rewritten {
    if (probe.op() != Op::probe) return nullptr;
    return probe.results().empty() ? ir::Rewritten::removed() : b.u32(0);
  });
}

bool lower_probes(ir::Shader& shader) {
  return ir::rewrite(shader, [](ir::Builder& b, ir::Instruction& probe) -> ir::Rewritten {
    if (probe.op() != Op::probe) return nullptr;
    if (!probe.attributes.has(Attribute::index)) return ir::Rewritten::removed();
    const library::Exchange exchange(b);
    exchange.store(kSiteWord, {b.u32(probe.attributes.get(Attribute::index))});
    exchange.store(kIdentityWord, probe.operands());
    exchange.call(abi::Unit::probe);
    return probe.results().empty() ? ir::Rewritten::removed() : exchange.load(kSiteWord);
  });
}

}  // namespace tachylite::probes
