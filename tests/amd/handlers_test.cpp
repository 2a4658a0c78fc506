// The quick handlers against the general code, on random instructions.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "hw/amd/simulator.h"
#include "tests/amd/samples.h"

namespace tachylite::amd {
namespace {

constexpr unsigned kVgprs = 6;
constexpr uint32_t kMemoryBytes = 1 << 14, kScratchBytes = 64;
constexpr uint64_t kMemoryAddress = 0x1'0000'8000;

struct Result {
  std::vector<uint32_t> scalars, vectors;
  std::vector<std::byte> memory, lds;
  std::string message;
};

uint32_t awkward_word(Random& random) {
  constexpr std::array<uint32_t, 12> kEdges = {0,          0x80000000, 0x7fffffff, ~0u,        0x7f800000, 0xff800000,
                                               0x3f800000, 0x4f000000, 0x4f800000, 0x00800000, 0x7ff00000, 0x41e00000};
  switch (random() % 4) {
    case 0: return kEdges[random() % kEdges.size()];
    case 1: return random() % 70;
    case 2: return std::bit_cast<uint32_t>(static_cast<float>(static_cast<int>(random() % 4000) - 2000) / 64);
    default: return static_cast<uint32_t>(random());
  }
}

/// Makes most of the lanes' addresses fall inside memory.
void aim(const Instruction& instruction, Wave& wave, Random& random) {
  const Format format = info(instruction.opcode).format;
  const Operand address = instruction.sources[0], base = instruction.sources[2];
  const uint32_t range = format == Format::scratch ? kScratchBytes - 12 : kMemoryBytes - (random() % 4 == 0 ? 0 : 4096);
  const uint32_t stride = format == Format::scratch ? 0 : std::array{0, 4, 4, 16}[random() % 4],
                 start = random() % range & ~3u;
  const bool is_scattered = random() % 3 == 0,
             is_whole = format != Format::scratch && format != Format::ds && !base.is_present();
  for (unsigned lane = 0; lane < wave.size && address.is_present(); ++lane) {
    const uint64_t place =
        (is_scattered ? random() % range & ~7u : start + lane * stride) + (is_whole ? kMemoryAddress : 0);
    wave.v(address.index())[lane] = static_cast<uint32_t>(place);
    if (is_whole) wave.v(address.index() + 1)[lane] = place >> 32;
  }
  if (format == Format::scratch && base.is_present()) wave.s[base.code] = start;
  if (format == Format::global && base.is_present()) wave.set_pair(base, kMemoryAddress);
  if (format != Format::mubuf) return;
  if (instruction.sources[3].code < kSgprCount) wave.s[instruction.sources[3].code] = 32;
  wave.set_pair(base, kMemoryAddress);
  wave.s[base.code + 2] = range;
  wave.s[base.code + 3] = kRawBufferFlags;
}

Result run_once(const Instruction& instruction, unsigned wave_size, uint64_t seed, InstructionSet host) {
  std::vector<uint32_t> words;
  encode(instruction, wave_size, words);
  encode({Opcode::s_endpgm}, wave_size, words);
  encode({Opcode::v_mov_b32, vgpr(kVgprs - 1), {vgpr(0)}}, wave_size, words);
  const Program program(words, wave_size, 0, host);
  const bool transfers = !info(instruction.opcode).is_vector_alu();
  Workgroup workgroup(program, 1, transfers ? kMemoryBytes : 0);
  Wave& wave = workgroup.current();
  Random random(seed);
  for (const RegisterUses::Use& use : register_uses(instruction, wave_size)) {
    for (unsigned code = use.first; code < use.first + use.count; ++code) {
      if (code < kExec.code) wave.s[code] = awkward_word(random);
      if (code < Operand::kFirstVgpr) continue;
      for (uint32_t& word : wave.v(code - Operand::kFirstVgpr)) word = awkward_word(random);
    }
  }
  if (random() % 2 == 0) wave.set_pair(kExec, random() >> random() % 64);
  Result result;
  if (transfers) {
    static const std::vector<std::byte> contents = [] {
      std::vector<std::byte> bytes(kMemoryBytes);
      for (size_t n = 0; n < bytes.size(); ++n) bytes[n] = static_cast<std::byte>(n * n * 0x9e3779b9 >> 24);
      return bytes;
    }();
    result.memory = contents;
    std::memcpy(workgroup.lds().data(), contents.data(), kMemoryBytes);
    wave.flat_scratch = kMemoryAddress;
    wave.scratch_bytes = kScratchBytes;
    aim(instruction, wave, random);
  }
  result.message = run(workgroup, {{{kMemoryAddress, result.memory.size(), result.memory.data()}}}).message;
  result.scalars.assign(wave.s.begin(), wave.s.begin() + 128);
  result.vectors.assign(wave.vgprs, wave.vgprs + kVgprs * wave_size);
  result.lds.assign(workgroup.lds().begin(), workgroup.lds().end());
  return result;
}

/// Which of two NaNs an operation passes on is left to the host's compiler.
void forget_nans(const Instruction& instruction, unsigned wave_size, Result& result) {
  const Type type = info(instruction.opcode).result;
  if (type != Type::F32 && type != Type::F64) return;
  uint32_t* words = &result.vectors[instruction.destination.index() * wave_size];
  for (unsigned lane = 0; lane < wave_size; ++lane) {
    if (type == Type::F32 && std::isnan(std::bit_cast<float>(words[lane]))) words[lane] = ~0u;
    if (type == Type::F64 && std::isnan(std::bit_cast<double>(words[lane] | uint64_t{words[wave_size + lane]} << 32))) {
      words[lane] = words[wave_size + lane] = ~0u;
    }
  }
}

TEST(Handlers, AgreeWithTheGeneralCode) {
  Random random(1);
  for (size_t n = 0; n < opcodes().size(); ++n) {
    const OpcodeInfo& row = opcodes()[n];
    if (row.format <= Format::smem || row.kind == Kind::special || row.kind == Kind::fence || row.kind == Kind::atomic)
      continue;
    for (unsigned copy = 0; copy < 16; ++copy) {
      const unsigned wave_size = copy % 2 == 0 ? 32 : 64;
      Instruction instruction = sample(static_cast<Opcode>(n), wave_size, random, kVgprs);
      if (!row.is_vector_alu()) instruction.immediate &= row.format == Format::scratch ? 7 : 0x3ff;
      const uint64_t seed = random();
      Result quick = run_once(instruction, wave_size, seed, InstructionSet::avx2);
      Result general = run_once(instruction, wave_size, seed, InstructionSet::sse2);
      if (row.is_vector_alu()) {
        for (Result* result : {&quick, &general}) forget_nans(instruction, wave_size, *result);
      }
      const auto same = [](const std::vector<std::byte>& a, const std::vector<std::byte>& b) {
        return a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0;
      };
      EXPECT_TRUE(quick.scalars == general.scalars && quick.vectors == general.vectors &&
                  same(quick.lds, general.lds) && same(quick.memory, general.memory) &&
                  quick.message == general.message)
          << to_text(instruction, wave_size);
    }
  }
}

}  // namespace
}  // namespace tachylite::amd
