// Programs are assembled by iga64. What ocloc emits is tested in tests/opencl; these are the rest.
#include "hw/intel/simulator.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "base/bits.h"
#include "hw/abi/image_descriptor.h"
#include "hw/intel/message.h"
#include "hw/intel/timing.h"
#include "hw/intel/trace.h"
#include "tests/intel/samples.h"

namespace tachylite::intel {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// With an observer, a run uses only the general code.
struct Unmoved final : Observer {
  void retire(const Step& /*step*/, const State& /*state*/) override {}
};

const char* const kEnd = "\n(W) send (8|M0) null r127 0x27 0x02000010 {EOT}\n";

class Simulator : public testing::Test {
 protected:
  Simulator() {
    state_.start(0xff);
    state_.control[0] = kKeepDenormals;
    set<uint32_t>(1, {0, 1, 2, 3, 4, 5, 6, 7});
  }

  template <typename T>
  void set(unsigned number, std::initializer_list<T> values) {
    std::memcpy(state_.register_bytes(number), values.begin(), values.size() * sizeof(T));
  }

  template <typename T = uint32_t>
  std::vector<T> get(unsigned number, unsigned count = 8) {
    std::vector<T> values(count);
    std::memcpy(values.data(), state_.register_bytes(number), count * sizeof(T));
    return values;
  }

  sim::Outcome run_text(const std::string& text, const RunOptions& options = {}) {
    return run(Program(iga_assemble(text + kEnd)), state_, environment_, options);
  }

  /// Both quickly and in the general code.
  void finish(const std::string& text) {
    const Program program(iga_assemble(text + kEnd));
    State observed = state_;
    Unmoved observer;
    EXPECT_EQ(run(program, observed, environment_, {.observer = &observer}).message, "");
    EXPECT_EQ(run(program, state_, environment_).message, "");
    EXPECT_EQ(state_.general, observed.general);
  }

  sim::Outcome run_message(const Message& message) {
    const Instruction code[] = {send(message, 20, 2), send({.kind = MessageKind::end_of_thread}, {}, 127)};
    state_.pc = 0;
    return run(Program(encode(code)), state_, environment_);
  }

  State state_;
  sim::Memory memory_;
  Environment environment_{.memory = &memory_};
};

TEST_F(Simulator, ChannelsLeaveALoopOneByOne) {
  // for (i = 1; ; ++i) { if (i > n) break; if (i == 2) continue; sum += i odd ? i : 100; }
  finish(R"(
    Top:
    add (8|M0) r2.0<1>:d r2.0<8;8,1>:d 1:d
    cmp (8|M0) (gt)f0.0 null<1>:d r2.0<8;8,1>:d r1.0<8;8,1>:d
    (f0.0) break (8|M0) Bottom Bottom
    cmp (8|M0) (eq)f0.1 null<1>:d r2.0<8;8,1>:d 2:d
    (f0.1) cont (8|M0) Bottom Bottom
    and (8|M0) (ne)f1.0 null<1>:d r2.0<8;8,1>:d 1:d
    (f1.0) if (8|M0) Even Done
    add (8|M0) r3.0<1>:d r3.0<8;8,1>:d r2.0<8;8,1>:d
    else (8|M0) Done Done
    Even:
    add (8|M0) r3.0<1>:d r3.0<8;8,1>:d 100:d
    Done:
    endif (8|M0) Bottom
    Bottom:
    while (8|M0) Top
    add (8|M0) r3.0<1>:d r3.0<8;8,1>:d 1000:d)");
  EXPECT_THAT(get(3), ElementsAre(1000, 1001, 1001, 1004, 1104, 1109, 1209, 1216));
}

TEST_F(Simulator, GotoTakesTheFailingChannelsForwardsAndThePassingBack) {
  finish(R"(
    cmp (8|M0) (lt)f0.0 null<1>:d r1.0<8;8,1>:d 4:d
    (f0.0) goto (8|M0) Out Out
    Top:
    add (8|M0) r2.0<1>:d r2.0<8;8,1>:d 1:d
    cmp (8|M0) (le)f0.0 null<1>:d r2.0<8;8,1>:d r1.0<8;8,1>:d
    (f0.0) goto.b (8|M0) Out Top
    Out:
    join (8|M0) End
    add (8|M0) r2.0<1>:d r2.0<8;8,1>:d 10:d
    End:)");
  EXPECT_THAT(get(2), ElementsAre(11, 12, 13, 14, 10, 10, 10, 10));
}

TEST_F(Simulator, ACallTakesOnlyItsChannels) {
  finish(R"(
    cmp (8|M0) (lt)f0.0 null<1>:d r1.0<8;8,1>:d 4:d
    (f0.0) call (8|M0) r9.0<1> Function
    add (8|M0) r2.0<1>:d r2.0<8;8,1>:d 1:d
    (W) jmpi End
    Function:
    cmp (8|M0) (eq)f0.0 null<1>:d r1.0<8;8,1>:d 1:d
    (f0.0) ret (8|M0) r9.0
    mov (8|M0) r2.0<1>:d 10:d
    ret (8|M0) r9.0
    End:)");
  EXPECT_THAT(get(2), ElementsAre(11, 1, 11, 11, 1, 1, 1, 1));
}

TEST_F(Simulator, RegionsAndAddressesPickElements) {
  finish(R"(
    mov (8|M0) r2.0<1>:d r1.1<4;2,2>:d
    mov (8|M0) r3.0<1>:d r1.1<4;4,0>:d
    mov (8|M0) r5.0<1>:uw 0x01234567:uv
    shl (8|M0) a0.0<1>:uw r5.0<8;8,1>:uw 2:uw
    mov (8|M0) r4.0<1>:d r[a0.0,32]<1,0>:d)");
  EXPECT_THAT(get(2, 4), ElementsAre(1, 3, 5, 7));
  EXPECT_THAT(get(3), ElementsAre(1, 1, 1, 1, 5, 5, 5, 5));
  EXPECT_THAT(get(4), ElementsAre(7, 6, 5, 4, 3, 2, 1, 0));
}

TEST_F(Simulator, FlagsAreWords) {
  finish(R"(
    (W) mov (1|M0) f0.1<1>:uw 0x0FF0:uw
    (W) not (1|M0) f1.0<1>:uw f0.1<0;1,0>:uw
    (W) and (1|M0) r2.0<1>:uw ~f1.0<0;1,0>:uw 0x3333:uw
    (W) or (1|M0) r2.1<1>:uw f1.0<0;1,0>:uw r2.0<0;1,0>:uw
    (W) xor (1|M0) r2.2<1>:uw f0.1<0;1,0>:uw ~r2.0<0;1,0>:uw
    (f0.1) mov (8|M0) r3.0<1>:d 1:d
    (f0.1.any8h) mov (8|M0) r4.0<1>:d 1:d)");
  EXPECT_THAT(get<uint16_t>(2, 4), ElementsAre(0x0330, 0xf33f, 0xf33f, 0));
  EXPECT_THAT(get(3), ElementsAre(0, 0, 0, 0, 1, 1, 1, 1));
  EXPECT_THAT(get(4), ElementsAre(1, 1, 1, 1, 1, 1, 1, 1));
}

TEST_F(Simulator, ControlRegisterSetsRoundingAndDenormals) {
  set<uint32_t>(2, {0x01000001, 1});
  finish(R"(
    (W) mov (1|M0) r3.0<1>:f r2.0<0;1,0>:d
    (W) add (1|M0) r3.1<1>:f r2.1<0;1,0>:f r2.1<0;1,0>:f
    (W) mov (1|M0) cr0.0<1>:ud 0x10:ud {Switch}
    (W) mov (1|M0) r3.2<1>:f r2.0<0;1,0>:d
    (W) add (1|M0) r3.3<1>:f r2.1<0;1,0>:f r2.1<0;1,0>:f)");
  EXPECT_THAT(get(3, 4), ElementsAre(0x4b800000, 2, 0x4b800001, 0));
}

TEST_F(Simulator, DivisionIsExactAtItsEdges) {
  set<int32_t>(2, {-7, 7, INT32_MIN, INT32_MAX, -1, 5, -5, INT32_MIN});
  set<int32_t>(3, {2, -2, 3, INT32_MAX - 1, -2, 0, 0, 1});
  finish(R"(
    math.iqot (8|M0) r4.0<1>:d r2.0<8;8,1>:d r3.0<8;8,1>:d
    math.irem (8|M0) r5.0<1>:d r2.0<8;8,1>:d r3.0<8;8,1>:d
    math.idiv (8|M0) r6.0<1>:ud r2.0<8;8,1>:ud r3.0<8;8,1>:ud)");
  EXPECT_THAT(get<int32_t>(4), ElementsAre(-3, -3, -715827882, 1, 0, INT32_MAX, INT32_MIN, INT32_MIN));
  EXPECT_THAT(get<int32_t>(5, 5), ElementsAre(-1, 1, -2, 1, -1));
  EXPECT_THAT(get(6, 6), ElementsAre(0x7ffffffc, 0, 715827882, 1, 1, UINT32_MAX));
  EXPECT_THAT(get(7, 5), ElementsAre(1, 7, 2, 1, 1));
}

TEST_F(Simulator, ConversionsClamp) {
  set<float>(2, {-1.5F, 2.9F, 3e9F, -3e9F, NAN, INFINITY, 300, -0.0F});
  finish(R"(
    mov (8|M0) r3.0<1>:d r2.0<8;8,1>:f
    mov (8|M0) r4.0<1>:ud r2.0<8;8,1>:f
    mov (8|M0) r5.0<4>:ub r2.0<8;8,1>:f
    mov (8|M0) (sat)r6.0<1>:f r2.0<8;8,1>:f)");
  EXPECT_THAT(get<int32_t>(3), ElementsAre(-1, 2, INT32_MAX, INT32_MIN, 0, INT32_MAX, 300, 0));
  EXPECT_THAT(get(4), ElementsAre(0, 2, 3000000000, 0, 0, UINT32_MAX, 300, 0));
  EXPECT_THAT(get(5), ElementsAre(0, 2, 255, 0, 0, 255, 255, 0));
  EXPECT_THAT(get<float>(6), ElementsAre(0, 1, 1, 0, 0, 1, 1, 0));
}

TEST_F(Simulator, AStrayAddressIsAFaultOnlyInAnEnabledChannel) {
  std::array<uint32_t, 2> words{5, 6};
  memory_.regions = {{0x1000, sizeof words, reinterpret_cast<std::byte*>(words.data())}};
  set<uint64_t>(2, {0x1004, 0x1000, 0x1008});
  state_.start(3);
  EXPECT_EQ(run_message({.a64 = true}).stop, sim::Stop::finished);
  EXPECT_THAT(get(20, 3), ElementsAre(6, 5, 0));
  state_.start(7);
  const sim::Outcome outcome = run_message({.a64 = true});
  EXPECT_EQ(outcome.stray_address, 0x1008U);
  EXPECT_THAT(outcome.message, HasSubstr("at 0x1008 is out of reach, at pc 0x0: send (8|M0) r20:ud r2 0xC"));
}

TEST_F(Simulator, SharedMemoryEndsInZerosAndScratchInAFault) {
  std::array<uint32_t, 8> words{1, 2, 3, 4, 5, 6, 7, 8};
  environment_.shared = environment_.scratch = std::as_writable_bytes(std::span(words));
  set<uint32_t>(2, {24, 28, 32, 0xfffffffc});
  state_.start(15);
  EXPECT_EQ(run_message({.surface = kSharedMemory, .components = 3}).message, "");
  EXPECT_THAT(get(20, 4), ElementsAre(7, 8, 0, 0));
  EXPECT_THAT(get(21, 4), ElementsAre(8, 0, 0, 0));
  EXPECT_THAT(run_message({.kind = MessageKind::scratch, .offset = 1}).message, HasSubstr("32 bytes of scratch"));
}

TEST_F(Simulator, TheSizeQueryHasItsQuirk) {
  const abi::ImageDescriptor images[] = {{.width = 16, .height = 2, .depth = 1, .level_count = 5},
                                         {.width = 8, .height = 8, .depth = 4, .level_count = 1},
                                         {}};
  memory_.regions = {sim::Region::of(images, sizeof images)};
  set<uint32_t>(2, {2, 1, 0});
  set<uint64_t>(3, {address_of(&images[0]), address_of(&images[1]), address_of(&images[2])});
  state_.start(7);
  run_message({.kind = MessageKind::image_size});
  EXPECT_THAT(get(20, 3), ElementsAre(4, 4, 0));
  EXPECT_THAT(get(21, 3), ElementsAre(1, 4, 0));
  EXPECT_THAT(get(22, 3), ElementsAre(1, 4, 0));
  environment_.reports_zero_layers = true;
  run_message({.kind = MessageKind::image_size});
  EXPECT_THAT(get(22, 3), ElementsAre(0, 4, 0));
  run_message({.kind = MessageKind::image_size, .volume = true});
  EXPECT_THAT(get(22, 3), ElementsAre(1, 2, 0));
}

TEST_F(Simulator, UnitsAndBarriersAreTheCallers) {
  const Program program(iga_assemble(std::string(R"(
    cmp (8|M0) (gt)f0.0 null<1>:d r1.0<8;8,1>:d 5:d
    (f0.0) send (8|M0) null r0 0xD 0x02000003
    (W) send (1|M0) null r4 0x3 0x02000004
    (W) wait n0.0<0;1,0>:ud
    (W) wait n0.0<0;1,0>:ud)") + kEnd));
  EXPECT_EQ(run(program, state_, environment_).level, 3U);
  EXPECT_EQ(state_.unit_channels, 0xc0U);
  EXPECT_EQ(run(program, state_, environment_).level, kBarrierCall);
  EXPECT_THAT(run(program, state_, environment_).message, HasSubstr("has not signalled, at pc 0x40: (W) wait"));
}

TEST_F(Simulator, TheLastMessageMayTakeItsFunctionFromARegister) {
  const sim::Outcome outcome =
      run_text("(W) mov (1|M0) a0.2<1>:ud 0x27:ud\n(W) sends (8|M0) null:w r127 null a0.2 0x02000010 {EOT}");
  EXPECT_EQ(outcome.message, "");
  EXPECT_EQ(outcome.instructions, 2U);
}

TEST_F(Simulator, AnEndlessLoopSpendsItsBudget) {
  const sim::Outcome outcome = run_text("Top:\n(W) jmpi Top", {.instruction_budget = 1000});
  EXPECT_EQ(outcome.stop, sim::Stop::over_budget);
  EXPECT_THAT(outcome.message, HasSubstr("pc 0x0: (W) jmpi L0"));
}

TEST_F(Simulator, TheTraceShowsEachChannel) {
  std::string trace;
  Tracer tracer([&](std::string_view line) { trace += line; });
  state_.start(0x0d);
  run_text("add (4|M0) (gt)f0.1 r2.0<1>:d r1.0<4;4,1>:d -2:w", {.observer = &tracer});
  EXPECT_THAT(trace, HasSubstr("-2:w r2.0=-2,-,0,1 f0.1=0x8\n"));
}

TEST_F(Simulator, DependentInstructionsWaitOutTheirLatency) {
  const auto cycles = [&](unsigned register_step) {
    std::string text;
    for (unsigned n = 0; n < 20; ++n)
      text += fmt::format("add (8|M0) r{0}.0<1>:f r{0}.0<8;8,1>:f 1.0:f\n", 2 + n * register_step);
    sim::TimingModel model(default_machine());
    {
      TimedJob job(model, "adds");
      state_.pc = 0;
      run_text(text, {.observer = &job});
    }
    EXPECT_EQ(model.total().instructions, 21U);
    return model.cycles();
  };
  EXPECT_EQ(cycles(0) - cycles(1), 19 * default_machine().pipes[0].latency);
}

/// NaNs may differ in their signs and payloads.
void make_nans_alike(const Instruction& in, State& state) {
  const unsigned size = size_of(in.dst.type);
  const uint64_t infinity = size == 2 ? 0x7c00 : size == 4 ? 0x7f800000 : uint64_t{0x7ff} << 52;
  for (unsigned at = 0; is_float(in.dst.type) && at < 2 * kSampleRegisters * kRegisterBytes; at += size) {
    uint64_t bits = 0;
    std::memcpy(&bits, &state.general[at], size);
    if ((bits & low_bits(8 * size - 1)) > infinity) std::memset(&state.general[at], 0xff, size);
  }
}

TEST(QuickSteps, AgreeWithTheGeneralCode) {
  Random random(4);
  unsigned failures = 0;
  for (const OpcodeInfo& row : opcodes()) {
    const bool is_common = row.opcode == Opcode::mov || row.opcode == Opcode::sel || row.opcode == Opcode::cmp;
    for (int n = 0; n < (is_common ? 2000 : 100) && failures < 20 && Instruction{.opcode = row.opcode}.computes();
         ++n) {
      const Instruction in = random.instruction(row.opcode);
      const Program program(encode(std::span(&in, 1)));
      State quick;
      quick.start(random.one_in(2) ? ~0U : random.bits(Type::ud));
      quick.control[0] = kKeepDenormals;
      for (uint16_t& flag : quick.flags) flag = random.below(1 << 16);
      for (uint16_t& address : quick.address) address = 32 + 8 * random.below(16);
      const unsigned size = size_of(in.src[0].type);
      for (unsigned at = 0; at < kSampleRegisters * kRegisterBytes; at += size) {
        const uint64_t bits = random.bits(in.src[0].type);
        std::memcpy(&quick.general[at], &bits, size);
      }
      State general = quick;
      Unmoved observer;
      run(program, quick, {}, {.instruction_budget = 1});
      run(program, general, {}, {.instruction_budget = 1, .observer = &observer});
      make_nans_alike(in, quick);
      make_nans_alike(in, general);
      if (quick.general == general.general && quick.flags == general.flags) continue;
      ADD_FAILURE() << to_text(in);
      ++failures;
    }
  }
}

TEST(QuickSteps, LoadAndStoreAsTheGeneralCodeDoes) {
  using enum MessageKind;
  Random random(6);
  for (int n = 0; n < 2000; ++n) {
    Message message{.kind = random.among({untyped, bytes, scattered}),
                    .write = random.one_in(2),
                    .a64 = random.one_in(2),
                    .channels = random.among<uint8_t>({8, 16})};
    if (!message.a64) message.surface = random.among<uint8_t>({0, kSharedMemory, kStateless});
    if (message.kind == untyped) message.components = random.among({1, 1, 3, 7, 15, 5});
    if (message.kind == bytes) message.element_bytes = random.among({1, 2, 4});
    if (message.kind == scattered && message.a64) message.element_bytes = random.among({4, 8});
    const Instruction in =
        send(message, random.among({0U, 8U}), 0, random.one_in(2) ? std::optional(20U) : std::nullopt);
    const Program program(encode(std::span(&in, 1)));

    State start;
    start.start(random.one_in(2) ? ~0U : random.below(1 << 16));
    start.control[0] = kKeepDenormals;
    for (unsigned at = 0; at < 28 * kRegisterBytes; ++at) start.general[at] = at * 7;
    const unsigned size = message.a64 ? 8 : 4, first = random.below(200), step = random.among({0, 4, 4, 8, 12});
    for (unsigned lane = 0; lane < message.channels; ++lane) {
      const uint64_t address = step == 0 ? random.below(260) : first + lane * step;
      std::memcpy(&start.general[lane * size], &address, size);
    }
    const auto result = [&](Observer* observer) {
      State state = start;
      std::array<std::byte, 256> bytes{};
      std::memcpy(bytes.data(), &start.general[300], bytes.size());
      const sim::Memory memory{{{0, bytes.size(), bytes.data()}}};
      const std::span<std::byte> surface(bytes);
      const Environment environment{&memory, {&surface, 1}, bytes, bytes};
      const sim::Stop stop = run(program, state, environment, {.instruction_budget = 1, .observer = observer}).stop;
      return std::tuple(stop, state.general, bytes);
    };
    Unmoved observer;
    ASSERT_TRUE(result(nullptr) == result(&observer)) << to_text(message);
  }
}

TEST(RandomBytes, StopWithoutHarm) {
  Random random(5);
  std::array<std::byte, 256> bytes{};
  unsigned ran = 0;
  for (int n = 0; n < 10000; ++n) {
    const Instruction sample =
        n % 2 == 0 ? send({.surface = kSharedMemory}, 125, 126) : random.instruction(Opcode::add);
    std::vector<uint8_t> code = encode(std::span(&sample, 1));
    for (int changes = 0; changes < 4; ++changes) code[random.below(code.size())] = random.below(256);
    State state;
    state.start(~0U);
    state.control[0] = kKeepDenormals;
    const sim::Outcome outcome =
        run(Program(code), state, {.shared = bytes, .scratch = bytes}, {.instruction_budget = 9});
    ASSERT_EQ(state.all_channels, ~0U) << disassemble(code);
    ran += outcome.instructions != 0 ? 1 : 0;
  }
  EXPECT_GT(ran, 1000U);
}

}  // namespace
}  // namespace tachylite::intel
