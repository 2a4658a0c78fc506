// Selection cannot know which sides of branches will be empty once copies have vanished, so it gives each its exec and
// its skip. These rules take back what proved needless.
#include <algorithm>

#include "compiler/backends/amd/listing.h"

namespace tachylite::amd::backend {
namespace {

using enum Opcode;

/// With no lane on, this many instructions pass in about the time that a branch takes.
constexpr unsigned kMostUnskipped = 8;

bool writes_exec(const Instruction& instruction) {
  return instruction.destination == kExec || info(instruction.opcode).kind == Kind::saves_exec;
}

bool reads_exec(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction.opcode);
  return !row.is_scalar_alu() || row.kind != Kind::alu ||
         std::ranges::find(instruction.sources, kExec) != instruction.sources.end();
}

/// With no lane on, `v_readfirstlane_b32` gives anything, and a scalar load would follow it.
bool is_harmless_without_lanes(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction.opcode);
  if (writes_exec(instruction) || row.kind == Kind::special || row.kind == Kind::branch) return false;
  return row.is_scalar_alu() || row.is_vector_alu() || !instruction.destination.is_present();
}

class Simplifier {
 public:
  explicit Simplifier(Listing& listing) : listing_(listing), lines_(listing.lines) {}

  bool round() {
    drop_unused_labels();
    std::vector<bool> is_dead(lines_.size());
    for (size_t index = 0; index < lines_.size(); ++index) {
      if (!lines_[index].instruction) continue;
      is_dead[index] = is_needless_branch(index) || is_unseen_write(index) || merges_into_next(index);
    }
    std::vector<Line> kept;
    for (size_t index = 0; index < lines_.size(); ++index) {
      if (!is_dead[index]) kept.push_back(lines_[index]);
    }
    std::swap(kept, lines_);
    return kept.size() != lines_.size();
  }

 private:
  void drop_unused_labels() {
    std::vector<bool> is_used(listing_.label_count);
    for (const Line& line : lines_) {
      if (line.is_branch()) is_used[line.label] = true;
    }
    std::erase_if(lines_, [&](const Line& line) { return !line.instruction && !is_used[line.label]; });
  }

  bool is_needless_branch(size_t index) const {
    if (!lines_[index].is_branch()) return false;
    unsigned allowed = lines_[index].instruction->opcode == s_cbranch_execz ? kMostUnskipped : 0;
    for (size_t next = index + 1; next < lines_.size(); ++next) {
      const Line& line = lines_[next];
      if (!line.instruction && line.label == lines_[index].label) return true;
      if (line.instruction && (allowed-- == 0 || !is_harmless_without_lanes(*line.instruction))) return false;
    }
    return false;
  }

  bool is_unseen_write(size_t index) const {
    if (lines_[index].instruction->destination != kExec) return false;
    for (const Line& line : std::span(lines_).subspan(index + 1)) {
      if (!line.instruction) continue;
      if (line.instruction->opcode == s_endpgm) return true;
      if (reads_exec(*line.instruction)) return false;
      if (line.instruction->destination == kExec) return true;
    }
    return false;
  }

  /// Saving exec only to take the other lanes from it at once is an operation on exec itself.
  bool merges_into_next(size_t index) {
    const Instruction& save = *lines_[index].instruction;
    if (info(save.opcode).kind != Kind::saves_exec || !lines_[index + 1].ends_saved_mask) return false;
    Line& next = lines_[index + 1];
    if (next.instruction->sources[0] != save.destination) return false;
    next.instruction->sources[0] = kExec;
    next.ends_saved_mask = false;
    return true;
  }

  const Listing& listing_;
  std::vector<Line>& lines_;
};

}  // namespace

void simplify_masking(Listing& listing) {
  for (Simplifier simplifier(listing); simplifier.round();) {
  }
}

}  // namespace tachylite::amd::backend
