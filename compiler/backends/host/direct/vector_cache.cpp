#include "compiler/backends/host/direct/vector_cache.h"

#include <algorithm>
#include <utility>

namespace tachylite::host {

VectorCache::VectorCache(Xbyak::CodeGenerator& code, const Interpreter& interpreter)
    : x_(code), interpreter_(interpreter), kernel_(interpreter.kernel()), lives_(kernel_.registers.size()) {
  std::vector<uint32_t> first_uses(lives_.size());
  uint32_t number = 0;
  for (const std::vector<Step>& block : kernel_.blocks) {
    for (const Step& step : block) {
      ++number;
      step.for_each_source([&](Reg source) {
        const auto index = static_cast<size_t>(source);
        if (first_uses[index] == 0) first_uses[index] = number;
        lives_[index].last_use = number;
      });
    }
  }
  number = 0;
  for (const std::vector<Step>& block : kernel_.blocks) {
    const size_t block_end = number + block.size();
    for (const Step& step : block) {
      ++number;
      for (const Reg result : step.results) {
        const auto index = static_cast<size_t>(result);
        lives_[index].is_local =
            !kernel_[result].is_variable && first_uses[index] > number && lives_[index].last_use <= block_end;
      }
    }
  }
}

VectorCache::Line* VectorCache::find(Reg reg) {
  Line* line = std::ranges::find(lines_, reg, &Line::holds);
  return line != lines_.end() ? line : nullptr;
}

Ymm VectorCache::temporary() {
  // No step needs all the lines, so the one touched longest ago is never this step's.
  Line& line = *std::ranges::min_element(lines_, {}, &Line::last_touch);
  write_back(line);
  line = {.last_touch = step_};
  return register_of(line);
}

Ymm VectorCache::read(Reg reg) {
  if (Line* line = find(reg)) {
    line->last_touch = step_;
    return register_of(*line);
  }
  const Ymm value = temporary();
  load(value, reg);
  lines_[value.getIdx()].holds = reg;
  return value;
}

void VectorCache::load(const Ymm& to, Reg reg) {
  const Register& from = kernel_[reg];
  const Xbyak::Address place = x_.ptr[slot(reg)];
  if (from.type.bits == 32) return from.is_vector ? x_.vmovups(to, place) : x_.vbroadcastss(to, place);
  if (from.is_vector) {
    from.type.bits == 16 ? x_.vpmovzxwd(to, place) : x_.vpmovzxbd(to, place);
  } else {
    from.type.bits == 16 ? x_.vpbroadcastw(to, place) : x_.vpbroadcastb(to, place);
    if (!from.type.is_bool()) x_.vpsrld(to, to, 32 - from.type.bits);
  }
  if (from.type.is_bool()) x_.vpslld(to, to, 31);
}

void VectorCache::read_scalar(const Xbyak::Reg64& to, Reg reg) {
  const Register& from = kernel_[reg];
  if (!from.constant.empty()) return x_.mov(to, from.constant[0]);
  if (const Line* line = find(reg); line != nullptr && line->is_dirty) {
    x_.vmovd(to.cvt32(), Xbyak::Xmm(register_of(*line).getIdx()));
    if (from.type.is_bool()) x_.shr(to.cvt32(), 31);
    return;
  }
  switch (from.type.scalar_bytes()) {
    case 1: return x_.movzx(to.cvt32(), x_.byte[slot(reg)]);
    case 2: return x_.movzx(to.cvt32(), x_.word[slot(reg)]);
    case 4: return x_.mov(to.cvt32(), x_.dword[slot(reg)]);
    default: return x_.mov(to, x_.qword[slot(reg)]);
  }
}

void VectorCache::write_back(Line& line) {
  if (!std::exchange(line.is_dirty, false)) return;
  const Register& to = kernel_[line.holds];
  const Xbyak::Address place = x_.ptr[slot(line.holds)];
  Ymm value = register_of(line);
  if (to.type.is_bool()) x_.vpsrld(x_.ymm14, std::exchange(value, x_.ymm14), 31);
  const Xbyak::Xmm low(value.getIdx());
  // A scalar's slot has room for its whole lane.
  if (!to.is_vector) return x_.vmovd(place, low);
  if (to.type.bits == 32) return x_.vmovups(place, value);
  x_.vextracti128(x_.xmm15, value, 1);
  x_.vpackusdw(x_.xmm15, low, x_.xmm15);
  if (to.type.bits == 16) return x_.vmovups(place, x_.xmm15);
  x_.vpackuswb(x_.xmm15, x_.xmm15, x_.xmm15);
  x_.vmovq(place, x_.xmm15);
}

void VectorCache::write(Reg reg, const Ymm& value) {
  slot_to_write(reg);
  Line& line = lines_[value.getIdx()];
  line = {.holds = reg, .last_touch = step_, .is_dirty = true};
  if (!life(reg).is_local) write_back(line);
}

Xbyak::RegExp VectorCache::slot_to_read(Reg reg) {
  if (Line* line = find(reg)) write_back(*line);
  return slot(reg);
}

Xbyak::RegExp VectorCache::slot_to_write(Reg reg) {
  if (Line* stale = find(reg)) *stale = {.last_touch = stale->last_touch};
  return slot(reg);
}

void VectorCache::end_step() {
  for (Line& line : lines_) {
    if (life(line.holds).last_use <= step_) line = {};
  }
  ++step_;
}

void VectorCache::flush() {
  for (Line& line : lines_) {
    write_back(line);
    line = {};
  }
}

}  // namespace tachylite::host
