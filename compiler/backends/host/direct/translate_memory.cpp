// Loads and stores.
#include <algorithm>

#include "compiler/backends/host/direct/translator.h"

namespace tachylite::host {
namespace {

constexpr unsigned kLanes = VectorCache::kLanes;
constexpr uint32_t kSignBit = 0x80000000;
/// An instruction's displacement is signed, and a component's own offset is added to it.
constexpr uint32_t kMaxDisplacement = 1 << 30;

constexpr std::array<uint32_t, kLanes> kLaneNumbers = {0, 1, 2, 3, 4, 5, 6, 7};
constexpr std::array<uint64_t, ir::kMaxComponents> kZeros{};

}  // namespace

bool Translator::translate_access(const Step& step) {
  const Address& address = step.address;
  const Register& data = kernel_[step.data()[0]];
  const bool overwrites_base = std::ranges::count(step.results, address.base) != 0;
  if (address.displacement > kMaxDisplacement || overwrites_base) return false;
  if (!data.is_vector) {
    access_scalar(step);
    return true;
  }
  const bool is_of_words = data.type.bits == 32 && !kernel_[address.base].is_vector;
  const bool is_row =
      is_of_words && !kernel_[address.offset].is_vector && address.stride == 4 && step.component_count() == 1;
  const Ymm offsets = is_row && address.size == Reg::none ? ymm0 : lane_offsets(address);
  const std::optional<Ymm> valid = valid_lanes(step, offsets);
  if (is_row) {
    access_row(step, valid);
  } else if (is_of_words && step.opcode == Opcode::load) {
    gather(step, offsets, valid);
  } else {
    access_each_lane(step, offsets, valid);
  }
  return true;
}

void Translator::copy(const Xbyak::RegExp& to, const Xbyak::RegExp& from, unsigned bytes) {
  const Xbyak::Reg value = rax.changeBit(static_cast<int>(bytes * 8));
  bytes < 4 ? movzx(eax, (bytes == 1 ? byte : word)[from]) : mov(value, ptr[from]);
  mov(ptr[to], value);
}

void Translator::access_scalar(const Step& step) {
  const Address& address = step.address;
  const bool is_load = step.opcode == Opcode::load;
  const unsigned bytes = kernel_[step.data()[0]].type.scalar_bytes();
  cache_.read_scalar(rsi, address.base);
  cache_.read_scalar(rdx, address.offset);
  lea(rsi, ptr[rsi + rdx + address.displacement]);
  // An access that may not be made goes to a stand-in.
  if (address.size != Reg::none || address.mask != Reg::none) {
    is_load ? mov(rdi, reinterpret_cast<uintptr_t>(kZeros.data())) : mov(rdi, rsp);
  }
  if (address.size != Reg::none) {
    cache_.read_scalar(rcx, address.size);
    add(rdx, bytes * step.component_count());
    cmp(rdx, rcx);
    cmova(rsi, rdi);
  }
  if (address.mask != Reg::none) {
    const Ymm mask = cache_.read(address.mask);
    vtestps(mask, mask);
    cmovz(rsi, rdi);
  }
  for (size_t component = 0; component < step.component_count(); ++component) {
    const Reg reg = step.data()[component];
    const Xbyak::RegExp place = rsi + component * bytes;
    is_load ? copy(cache_.slot_to_write(reg), place, bytes) : copy(place, cache_.slot_to_read(reg), bytes);
  }
}

Ymm Translator::lane_offsets(const Address& address) {
  const Ymm given = cache_.read(address.offset);
  if (address.stride == 0) return given;
  const Ymm offsets = filled_with(address.stride);
  mov(rax, reinterpret_cast<uintptr_t>(kLaneNumbers.data()));
  vpmulld(offsets, offsets, ptr[rax]);
  vpaddd(offsets, offsets, given);
  return offsets;
}

/// Those that are active and in bounds; nothing if all are.
std::optional<Ymm> Translator::valid_lanes(const Step& step, const Ymm& offsets) {
  const Address& address = step.address;
  const std::optional<Ymm> mask = address.mask != Reg::none ? std::optional(cache_.read(address.mask)) : std::nullopt;
  if (address.size == Reg::none) return mask;
  // A buffer smaller than one access has the limit 0, which nothing is below.
  const Ymm slack = filled_with(kernel_[step.data()[0]].type.scalar_bytes() * step.component_count() - 1);
  const Ymm limit = cache_.temporary();
  vpmaxud(limit, slack, cache_.read(address.size));
  vpsubd(limit, limit, slack);
  vpmaxud(limit, limit, offsets);
  vpcmpeqd(limit, limit, offsets);
  if (!mask) vpcmpeqd(slack, slack, slack);
  vpandn(limit, limit, mask.value_or(slack));
  return limit;
}

void Translator::access_row(const Step& step, const std::optional<Ymm>& valid) {
  constexpr uint32_t kRowBytes = kLanes * 4;
  cache_.read_scalar(rsi, step.address.base);
  cache_.read_scalar(rdx, step.address.offset);
  // A row whose offsets wrap around starts just before the base.
  add(edx, kRowBytes);
  const Xbyak::Address row = ptr[rsi + rdx + step.address.displacement - kRowBytes];
  if (step.opcode == Opcode::store) {
    const Ymm value = cache_.read(step.sources[0]);
    return valid ? vmaskmovps(row, *valid, value) : vmovups(row, value);
  }
  const Ymm result = cache_.temporary();
  valid ? vmaskmovps(result, *valid, row) : vmovups(result, row);
  cache_.write(step.results[0], result);
}

void Translator::gather(const Step& step, const Ymm& offsets, const std::optional<Ymm>& valid) {
  // The instruction's offsets are signed, so they are taken from the middle of the range.
  const Ymm centred = filled_with(kSignBit);
  vpxor(centred, centred, offsets);
  cache_.read_scalar(rsi, step.address.base);
  mov(eax, kSignBit);
  add(rsi, rax);
  const Ymm wanted = cache_.temporary();
  for (size_t component = 0; component < step.component_count(); ++component) {
    const Ymm result = cache_.temporary();
    valid ? vmovaps(wanted, *valid) : vpcmpeqd(wanted, wanted, wanted);
    vpxor(result, result, result);
    vpgatherdd(result, ptr[rsi + centred + step.address.displacement + component * 4], wanted);
    cache_.write(step.results[component], result);
  }
}

void Translator::access_each_lane(const Step& step, const Ymm& offsets, const std::optional<Ymm>& valid) {
  const Address& address = step.address;
  const bool is_load = step.opcode == Opcode::load;
  const unsigned bytes = kernel_[step.data()[0]].type.scalar_bytes();
  vmovups(ptr[rsp], offsets);
  valid ? vmovmskps(edi, *valid) : mov(edi, (1 << kLanes) - 1);
  xor_(eax, eax);
  for (size_t component = 0; component < step.component_count(); ++component) {
    const Reg reg = step.data()[component];
    const Xbyak::RegExp slot = is_load ? cache_.slot_to_write(reg) : cache_.slot_to_read(reg);
    for (size_t filled = 0; is_load && valid && filled < size_t{bytes} * kLanes; filled += 8)
      mov(ptr[slot + filled], rax);
  }
  Xbyak::Label next;
  Xbyak::Label done;
  L(next);
  bsf(ecx, edi);
  jz(done);
  btr(edi, ecx);
  mov(esi, ptr[rsp + rcx * 4]);
  const Xbyak::RegExp base = cache_.slot(address.base);
  add(rsi, kernel_[address.base].is_vector ? ptr[base + rcx * 8] : ptr[base]);
  for (size_t component = 0; component < step.component_count(); ++component) {
    const Xbyak::RegExp lane = cache_.slot(step.data()[component]) + rcx * static_cast<int>(bytes);
    const Xbyak::RegExp place = rsi + address.displacement + component * bytes;
    is_load ? copy(lane, place, bytes) : copy(place, lane, bytes);
  }
  jmp(next);
  L(done);
}

}  // namespace tachylite::host
