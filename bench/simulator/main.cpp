// How fast the Libre-SOC simulator runs on one core, with the timing model off and on.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <ctime>
#include <optional>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/log.h"
#include "hw/libresoc/object.h"
#include "hw/libresoc/timing.h"

namespace tachylite::libresoc {
namespace {

/// The body of a loop. r5 points at memory, r30 enables about half of the elements, and the vectors at r32 and f32
/// hold offsets and numbers near 1.
struct Workload {
  std::string_view name;
  unsigned length;
  std::string_view body;
};

constexpr std::string_view kFloats =
    "sv.fmuls *64,*32,*48; sv.fadds *80,*64,1; sv.fmadds *96,*80,*32,*64; sv.fsubs *112,*96,*48";

constexpr auto kWorkloads = std::to_array<Workload>({
    {"scalar", 1,
     "addi 6,6,1; rlwinm 7,6,2,22,29; lwzx 8,5,7; add 9,9,8; fmadds 2,1,1,1; stw 9,2048(5); cmpw 6,9; xor 4,9,6"},
    {"integer", 8, "sv.add *64,*32,*48; sv.rlwinm *80,*64,3,0,28; sv.mullw *96,*80,*32; sv.xor *112,*96,6"},
    {"float", 8, kFloats},
    {"float", 16, kFloats},
    {"masked", 8,
     "sv.fmuls/m=r30 *64,*32,*48; sv.fadds/m=~r30 *64,*32,1; sv.add/m=r30 *64,*32,*48; sv.srawi/m=~r30 *64,*32,2"},
    {"select", 8,
     "sv.fcmpu *0,*32,1; sv.isel *64,*32,*48,*1; sv.cmpw *8,*64,6; sv.cror *0,*0,*34; sv.fminmax *64,*32,*48,0"},
    {"convert", 8, "sv.cffpr *64,*32,3,0; sv.ctfprs *64,*64,0; sv.mffprs *80,*32; sv.mtfprs *80,*80; sv.frim *96,*32"},
    {"axpy", 8, "sv.lfs *64,0(5); sv.lfs *80,64(5); sv.fmadds *80,*64,1,*80; sv.stfs *80,1024(5)"},
    {"gather", 8, "sv.lwzx/m=r30 *64,5,*32; sv.lfsx *64,5,*48; sv.add *80,*32,5; sv.stw/m=r30 *64,2048(*80)"},
    {"packed", 16,
     "sv.lwz/dw=32 *64,0(5); sv.add/w=32 *72,*64,*32; sv.mulld/w=32/m=r30 *80,*72,*64; sv.stw/sw=32 *80,1024(5)"},
    {"reduce", 8, "sv.add/mr 6,6,*32; sv.fadds/mr 2,2,*32; sv.or/mr/m=r30 7,7,*48"},
    {"twin", 8, "sv.ori/sm=r30 *64,*32,0; sv.fmr/dm=r30 *64,*32; sv.add/m=ge *80,*32,*48"},
    {"rare modes", 8, "sv.add/sats/w=16 *64,*32,*48; sv.or/dw=8 *80,*32,*48; sv.add./vec2 *96,*32,*48"},
    {"sub-vectors", 8,
     "sv.lfs/vec3 *64,0(5); sv.fmuls/vec3 *96,*64,*32; sv.xor/vec4/m=r30 *64,*32,8; sv.stfs/vec3 *96,1024(5)"},
    {"saturation", 16,
     "sv.add/satu/w=8 *64,*32,*48; sv.mulld./sats/sw=16/dw=8 *72,*32,*48; sv.srdi/satu/dw=16 *80,*32,2"},
    {"fail-first", 8,
     "sv.lbz/ff=ns *64,0(5); sv.addic./ff=ge *80,*64,1; sv.cmpi/ff=ne *16,1,*80,0; sv.lwz/lf *96,8(5)"},
    {"mixed widths", 8,
     "sv.mulld/sw=16 *64,*32,*48; sv.lhzx/sw=16/dw=16 *80,5,*32; sv.fmr/dw=32 *64,*32; sv.fadd/w=32 *80,*64,*64"},
    {"rare, in order", 8,
     "sv.add/mr/vec2 6,6,*32; sv.subf./mrr 8,8,*48; sv.add/sats/dw=32 *65,*64,*32; sv.lwzu/pi *96,0(5)"},
});

/// Millions of element operations in a second of CPU time: the best of several runs.
double measure(const Workload& workload, uint64_t iterations, bool is_timed) {
  const Program program(assemble(fmt::format("1: {0}; {0}; {0}; {0}; bdnz 1b", workload.body)).code);
  std::vector<float> numbers(1024, 1.25f);
  const Memory memory{{Region::of(numbers.data(), numbers.size() * sizeof(float))}};
  sim::TimingModel model(default_machine());
  double best = 0;
  for (int repeat = 0; repeat < 5; ++repeat) {
    State state{.ctr = iterations};
    state.set_lengths(workload.length, workload.length);
    state.gpr[5] = memory.regions[0].address;
    state.gpr[30] = 0x6b2d;
    state.fpr[1] = std::bit_cast<uint64_t>(1.125);
    for (unsigned n = 32; n < 64; ++n) {
      state.gpr[n] = n * 148 % 1024;
      state.fpr[n] = std::bit_cast<uint64_t>(n / 32.0);
    }
    std::optional<TimedJob> job;
    if (is_timed) job.emplace(model, workload.name);
    const std::clock_t start = std::clock();
    const Outcome outcome = run(program, state, memory, {.observer = job ? &*job : nullptr});
    const double seconds = static_cast<double>(std::max<std::clock_t>(std::clock() - start, 1)) / CLOCKS_PER_SEC;
    if (outcome.stop != Stop::finished) fail("{}: {}", workload.name, outcome.message);
    best = std::max(best, static_cast<double>(outcome.element_operations) / seconds / 1e6);
  }
  return best;
}

}  // namespace
}  // namespace tachylite::libresoc

int main(int argc, char** argv) {
  using namespace tachylite;
  const bool is_small = argc == 2 && std::string_view(argv[1]) == "--small";
  if (argc > 1 && !is_small) {
    log_message("usage: tachylite-sim-bench [--small]");
    return 2;
  }
  try {
    const uint64_t iterations = is_small ? 50 : 50000;
    fmt::print(
        "Millions of element operations a second, on one core\n\n| Loop | VL | Timing off | Timing on "
        "|\n|---|---|---|---|\n");
    for (const libresoc::Workload& workload : libresoc::kWorkloads) {
      fmt::print("| {} | {} | {:.0f} | {:.0f} |\n", workload.name, workload.length,
                 measure(workload, iterations, false), measure(workload, iterations / 25, true));
    }
  } catch (const Error& error) {
    log_message("{}", error.what());
    return 1;
  }
}
