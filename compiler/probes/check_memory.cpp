// Buffers, device addresses, shared memory and barriers. Finding a race takes a probe at each access, so most of this
// file is about knowing the accesses that cannot be in one.
#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "compiler/analysis/divergence.h"
#include "compiler/ir/memory_access.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/address.h"
#include "compiler/probes/prober.h"

namespace tachylite::probes {
namespace {

using ir::Attribute;
using ir::kU32;
using ir::Op;
using ir::Space;
using ir::Storage;
using ir::Value;
using Action = ir::MemoryAccess::Action;

constexpr size_t kMaxSharedVariables = 32;
constexpr size_t kMaxWrittenBuffers = 8;
/// A prime, so that every bit of a value counts.
constexpr uint32_t kDigestModulus = 1021;
/// No other digest is this, so an atomic is never taken for a harmless repeat of a plain write.
constexpr uint32_t kAtomicDigest = 1023;

/// The kinds of access that are made to some memory.
class Uses {
 public:
  void add(Access access) { bits_ |= bit(access); }
  void add(Uses other) { bits_ |= other.bits_; }
  bool any_write() const { return (bits_ & (bit(Access::store) | kAtomicWrites)) != 0; }
  bool may_race() const { return has(Access::store) || (has(Access::load) && (bits_ & kAtomicWrites) != 0); }

 private:
  static constexpr uint32_t bit(Access access) { return 1U << static_cast<unsigned>(access); }
  static constexpr uint32_t kAtomicWrites =
      1U << static_cast<unsigned>(Access::atomic_store) | 1U << static_cast<unsigned>(Access::atomic_update);
  bool has(Access access) const { return (bits_ & bit(access)) != 0; }

  uint32_t bits_ = 0;
};

bool is_barrier(const ir::Instruction& instruction, ir::Scope scope) {
  return instruction.op() == Op::barrier && instruction.attributes.get<ir::Scope>(Attribute::scope) == scope;
}

/// Splits a shader into phases: two instructions are in the same one if no workgroup barrier need lie between them.
class Phases {
 public:
  explicit Phases(const ir::Shader& shader) : phases_(shader.instruction_count()) {
    walk(*shader.entry().body, fresh());
  }

  uint32_t of(const ir::Instruction& instruction) { return find(phases_[instruction.id()]); }

 private:
  uint32_t fresh() { return parents_.emplace_back(static_cast<uint32_t>(parents_.size())); }

  uint32_t find(uint32_t phase) {
    while (parents_[phase] != phase) phase = parents_[phase] = parents_[parents_[phase]];
    return phase;
  }

  void walk(const ir::Region& region, uint32_t phase) {
    for (const ir::Instruction& instruction : region) {
      phases_[instruction.id()] = phase;
      if (is_barrier(instruction, ir::Scope::workgroup)) phase = fresh();
      if (instruction.op() == Op::continue_) parents_[find(phase)] = of(*instruction.target());
      if (instruction.op() == Op::exit) parents_[find(phase)] = find(after_[instruction.target()]);
      if (!instruction.has(ir::Property::Construct)) continue;
      const uint32_t after = after_[&instruction] = fresh();
      for (const ir::Region* inner : instruction.regions()) walk(*inner, phase);
      phase = after;
    }
  }

  std::vector<uint32_t> parents_;
  std::vector<uint32_t> phases_;
  std::map<const ir::Instruction*, uint32_t> after_;
};

/// Equal values have equal digests, and small integers that differ have different ones.
Value* digest_of(ir::Builder& b, Value* value) {
  Value* digest = b.u32(0);
  for (Value* scalar : b.components(b.bitcast(value, value->type().as_uint()))) {
    if (scalar->type().bits == 64) scalar = b.ixor(scalar, b.ushr(scalar, 32));
    Value* word = b.u2u(scalar, kU32);
    digest = b.iadd(b.imul(digest, 31), word);
  }
  return b.urem(digest, kDigestModulus);
}

/// Whether all of a workgroup's invocations are sure to reach the instruction together, if any does.
bool is_reached_by_all(const ir::Instruction& instruction, const analysis::Divergence& divergence) {
  const ir::Instruction* outermost = &instruction;
  for (; outermost->parent() != nullptr; outermost = outermost->parent()) {
    if (divergence.parks_lanes(*outermost->parent())) return false;
  }
  for (const ir::Instruction& earlier : *outermost->region()) {
    if (earlier.has(ir::Property::Construct) && divergence.loses_lanes(earlier)) return false;
    if (&earlier == outermost) break;
  }
  return true;
}

class MemoryChecker {
 public:
  explicit MemoryChecker(Prober& p) : p_(p), phases_(p.shader) {}

  void run() {
    survey();
    list_shared_variables();
    const bool has_history = has_workgroups(p_.shader.info.stage);
    if (has_history) {
      find_doubtful_barriers();
      ir::Builder b = p_.at_start();
      written_variables_ = &b.local(kU32, "written");
      barrier_count_ = &b.local(kU32, "barriers");
      b.store(*written_variables_, b.u32(0));
      b.store(*barrier_count_, b.u32(0));
    }
    for (const Found& found : accesses_) check(found);
    if (!has_history) return;
    for (const auto& [barrier, next_phase] : barriers_) check_barrier(*barrier, next_phase);
    if (has_fences_) {
      for (ir::Instruction* atomic : atomics_) {
        ir::Builder b = ir::Builder::before(*atomic);
        probe_history(b, {.kind = Kind::synchronization});
      }
    }
    ir::Builder b = p_.at_start();
    if (needs_start_) p_.probe_if(b, b.ieq(p_.identity(b).back(), 0), {.kind = Kind::workgroup_start});
  }

 private:
  struct Found {
    ir::Instruction* instruction;
    ir::MemoryAccess operands;
    Access access;
    /// Its variable is null where that is not known.
    const Origin* origin;
    uint32_t phase;

    ir::Type type() const { return moved_type(*instruction, operands); }
    /// Shared blocks with layouts of their own overlap, and have the same key.
    int64_t shared_key() const {
      return origin->variable != nullptr ? int64_t{origin->variable->attributes.get(Attribute::offset)} : kAnyVariable;
    }
  };
  static constexpr int64_t kAnyVariable = -1;
  static constexpr int64_t kAllVariables = -2;

  Access access_of(const ir::Instruction& instruction, Action action) const {
    const spv::Op opcode = p_.facts.at(instruction.location.word).opcode;
    if (action == Action::load) return opcode == spv::OpAtomicLoad ? Access::atomic_load : Access::load;
    if (opcode == spv::OpAtomicStore || opcode == spv::OpAtomicExchange) return Access::atomic_store;
    return action == Action::store ? Access::store : Access::atomic_update;
  }

  void survey() {
    ir::for_each_instruction(p_.shader, [&](ir::Instruction& instruction) {
      const Op op = instruction.op();
      if (op == Op::barrier || op == Op::memory_barrier) {
        barriers_.push_back({&instruction, phases_.of(*instruction.next())});
      }
      has_fences_ |= op == Op::memory_barrier;
      if (op == Op::image_atomic) atomics_.push_back(&instruction);
      const std::optional<ir::MemoryAccess> operands = ir::memory_access(instruction);
      if (!operands) return;
      const uint32_t number = instruction.attributes.get(Attribute::index);
      instruction.attributes.erase(Attribute::index);
      // The driver's own accesses have no origin. Only those that clear shared memory matter.
      if (number == 0 && operands->space != Space::shared) return;
      const Found& found =
          accesses_.emplace_back(Found{&instruction, *operands, access_of(instruction, operands->action),
                                       number != 0 ? &p_.origins[number - 1] : &unknown_, phases_.of(instruction)});
      if (is_atomic(found.access)) atomics_.push_back(&instruction);
      if (operands->space == Space::shared) {
        shared_uses_[{found.phase, found.shared_key()}].add(found.access);
        shared_uses_[{found.phase, kAllVariables}].add(found.access);
      } else {
        buffer_uses_[found.origin->variable].add(found.access);
        all_buffer_uses_.add(found.access);
      }
    });
  }

  void find_doubtful_barriers() {
    // Subgroups that run as one may disagree just as those of a workgroup may, except over an atomic load.
    const analysis::Divergence divergence(p_.shader, {.divergence = {.subgroups_run_alone = false}});
    const bool polls = std::ranges::count(accesses_, Access::atomic_load, &Found::access) != 0;
    for (const auto& [barrier, next_phase] : barriers_) {
      if (polls || !is_reached_by_all(*barrier, divergence)) doubtful_barriers_.insert(barrier);
    }
  }

  void list_shared_variables() {
    std::set<int64_t> starts;
    for (const Found& found : accesses_) {
      if (found.operands.space == Space::shared && found.shared_key() >= 0) starts.insert(found.shared_key());
    }
    Entry& entry = p_.entry;
    entry.shared_bytes = p_.shader.info.shared_bytes;
    for (const int64_t start : starts) {
      if (!entry.shared_variables.empty()) entry.shared_variables.back().end = static_cast<uint32_t>(start);
      if (entry.shared_variables.size() == kMaxSharedVariables) break;
      entry.shared_variables.push_back({static_cast<uint32_t>(start), entry.shared_bytes});
    }
  }

  Site site_for(const Found& found, Kind kind, bool may_race) {
    Site site{.kind = kind,
              .access = found.access,
              .storage = found.origin->storage,
              .extent = found.type().bytes(),
              .subject = found.origin->subject,
              .binding = found.origin->binding};
    if (!may_race) return site;
    // Inlining makes many copies of one instruction, which are all the same to the reader of a report.
    const auto next = static_cast<uint16_t>(std::min<size_t>(p_.entry.tagged_sites.size(), kLastTag));
    site.tag = tags_.try_emplace({found.instruction->location.word, found.access}, next).first->second;
    needs_start_ = true;
    return site;
  }

  static void refine(uint32_t& granule_log2, const Found& found) {
    granule_log2 = std::min<uint32_t>(granule_log2, std::countr_zero(found.type().scalar_bytes()));
  }

  /// Of an event that is no access.
  ir::Values history_values(ir::Builder& b) const { return {b.u64(0), b.u32(0), b.load(*barrier_count_)}; }

  void probe_history(ir::Builder& b, Site site) {
    needs_start_ = true;
    p_.probe(b, std::move(site), history_values(b));
  }

  void check(const Found& found) {
    ir::Builder b = ir::Builder::before(*found.instruction);
    b.location = found.instruction->location;
    if (found.operands.space == Space::shared) return check_shared(b, found);
    if (found.operands.space == Space::buffer) return check_buffer(b, found);
    if (found.operands.space != Space::physical) return;
    const bool may_race = finds_buffer_races() && all_buffer_uses_.may_race();
    if (may_race) refine(p_.entry.buffer_granule_log2, found);
    p_.probe(b, site_for(found, Kind::physical_access, may_race), event_values(b, found));
  }

  bool finds_buffer_races() const { return p_.shader.info.stage == ir::Stage::compute; }

  ir::Values event_values(ir::Builder& b, const Found& found) const {
    ir::Values values = {found.operands.offset, b.u32(0)};
    if (found.operands.space != Space::shared) values = {b.iadd(found.operands.base, b.u2u(values[0], ir::kU64))};
    if (barrier_count_ == nullptr) return values;
    Value* index = p_.identity(b).back();
    Value* above = !writes(found.access)     ? index
                   : is_atomic(found.access) ? b.u32(kAtomicDigest)
                                             : digest_of(b, found.operands.value);
    values.push_back(b.ior(index, b.ishl(above, kStampFieldBits)));
    values.push_back(b.load(*barrier_count_));
    return values;
  }

  void check_buffer(ir::Builder& b, const Found& found) {
    const auto& [space, action, base, offset, size, value, comparator] = found.operands;
    Value* outside = b.ult(size, b.uadd_sat(offset, found.type().bytes()));
    if (!p_.robustness.buffers) {
      p_.probe_if(b, outside, site_for(found, Kind::buffer_bounds, false), {base, offset, size});
    }
    if (!finds_buffer_races() || found.origin->storage != Storage::storage_buffer || !all_buffer_uses_.any_write())
      return;

    // A variable that is only read may still be bound to the same memory as one that is written.
    const Uses uses = buffer_uses_[found.origin->variable];
    Value* may_race = b.boolean(uses.may_race() || buffer_uses_[nullptr].any_write());
    if (!uses.any_write() && may_race->constant() == 0) {
      Value* end = b.iadd(base, b.u2u(size, ir::kU64));
      for (const WrittenBuffer& written : p_.written_buffers) {
        Value* starts_before_end = b.ult(base, b.iadd(written.base, b.u2u(written.size, ir::kU64)));
        may_race = b.ior(may_race, b.iand(starts_before_end, b.ult(written.base, end)));
      }
    }
    if (may_race->constant() == 0) return;
    refine(p_.entry.buffer_granule_log2, found);
    b.if_then(may_race, [&] {
      const ir::Values values = event_values(b, found);
      p_.probe_if(b, b.inot(outside), site_for(found, Kind::buffer_access, true), values);
    });
  }

  void check_shared(ir::Builder& b, const Found& found) {
    const int64_t key = found.shared_key();
    Uses uses = shared_uses_[{found.phase, key == kAnyVariable ? kAllVariables : key}];
    uses.add(shared_uses_[{found.phase, kAnyVariable}]);
    const bool is_watched = uses.may_race() || found.access == Access::atomic_store;
    refine(p_.entry.shared_granule_log2, found);
    needs_start_ = true;

    // What cannot race is probed only for as long as part of its variable is unwritten.
    const std::vector<Entry::Range>& variables = p_.entry.shared_variables;
    const auto variable = std::ranges::find(variables, key, &Entry::Range::begin);
    if (is_watched || variable == variables.end()) {
      return p_.probe(b, site_for(found, Kind::shared_access, is_watched), event_values(b, found));
    }
    const uint32_t bit = 1U << (variable - variables.begin());
    unwatched_variables_[found.phase] |= bit;
    b.if_then(b.ieq(b.iand(b.load(*written_variables_), bit), 0),
              [&] { p_.probe(b, site_for(found, Kind::shared_access, false), event_values(b, found)); });
  }

  /// The answer changes only at barriers, so asking there leaves the loops between them with a test that is invariant.
  void ask_what_is_written(ir::Builder& b, uint32_t wanted) {
    if (wanted == 0) return;
    b.if_then(b.ine(b.iand(b.load(*written_variables_), wanted), wanted), [&] {
      b.store(*written_variables_, p_.probe_for_answer(b, {.kind = Kind::written_variables}, history_values(b)));
    });
  }

  void check_barrier(ir::Instruction& barrier, uint32_t next_phase) {
    ir::Builder b = ir::Builder::before(barrier);
    b.location = barrier.location;
    if (barrier.attributes.get<ir::Scope>(Attribute::scope) == ir::Scope::subgroup) {
      return probe_history(b, {.kind = Kind::subgroup_barrier});
    }
    if (barrier.op() != Op::barrier) return;
    b.store(*barrier_count_, b.iadd(b.load(*barrier_count_), 1));
    const bool is_doubtful = doubtful_barriers_.contains(&barrier);
    needs_start_ |= is_doubtful;
    if (is_doubtful) p_.probe(b, {.kind = Kind::barrier_arrival});
    b.move_to(*barrier.region(), barrier.next());
    if (is_doubtful) p_.probe(b, {.kind = Kind::barrier_departure});
    ask_what_is_written(b, unwatched_variables_[next_phase]);
  }

  Prober& p_;
  Phases phases_;
  const Origin unknown_{.storage = Storage::shared, .subject = "shared memory"};
  std::vector<Found> accesses_;
  /// Each with the phase that follows it.
  std::vector<std::pair<ir::Instruction*, uint32_t>> barriers_;
  std::vector<ir::Instruction*> atomics_;
  bool has_fences_ = false;
  bool needs_start_ = false;
  std::map<std::pair<uint32_t, int64_t>, Uses> shared_uses_;
  /// By phase, a bit for each shared variable that is read there and cannot race.
  std::map<uint32_t, uint32_t> unwatched_variables_;
  /// Device addresses are under null.
  std::map<const ir::Variable*, Uses> buffer_uses_;
  Uses all_buffer_uses_;
  std::map<std::pair<uint32_t, Access>, uint16_t> tags_;
  std::set<const ir::Instruction*> doubtful_barriers_;
  /// These two are null in a stage without workgroups. The first is the last answer to `written_variables`.
  ir::Variable* written_variables_ = nullptr;
  ir::Variable* barrier_count_ = nullptr;
};

}  // namespace

void note_origins(Prober& p) {
  std::vector<ir::Variable*> written;
  ir::for_each_instruction(p.shader, [&](ir::Instruction& access) {
    if (access.op() != Op::load_deref && access.op() != Op::store_deref && access.op() != Op::atomic_deref) return;
    const Storage storage = access.operand(0)->type().storage;
    const bool is_buffer = storage == Storage::uniform_buffer || storage == Storage::storage_buffer;
    if (!is_buffer && storage != Storage::physical && storage != Storage::shared) return;
    const Path path = p.facts.path_of(access);
    ir::Variable* variable = path.variable();
    Origin origin{variable, storage, path.text};
    if (is_buffer && variable != nullptr) {
      origin.binding = fmt::format("set {}, binding {}", variable->attributes.get(Attribute::set),
                                   variable->attributes.get(Attribute::binding));
      const bool is_new = std::ranges::find(written, variable) == written.end();
      if (access.op() != Op::load_deref && is_new && variable->type->element == nullptr) written.push_back(variable);
    }
    p.origins.push_back(std::move(origin));
    access.attributes.set(Attribute::index, p.origins.size());
  });

  if (p.shader.info.stage != ir::Stage::compute) return;
  ir::Builder b = p.at_start();
  for (ir::Variable* variable : std::span(written).first(std::min(written.size(), kMaxWrittenBuffers))) {
    const passes::BoundDescriptor bound = passes::find_descriptor(b, *b.deref_var(*variable), p.layout);
    const passes::Address address = passes::buffer_address(b, bound, compiler::AddressFormat::bounded);
    p.written_buffers.push_back({address.base, address.size});
  }
}

void check_memory(Prober& p) { MemoryChecker(p).run(); }

}  // namespace tachylite::probes
