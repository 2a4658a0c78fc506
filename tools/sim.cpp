// `tachylite sim`: runs machine code in the Libre-SOC simulator. Kernels go to sim_kernel.cpp.
#include <fmt/core.h>

#include <cstdio>
#include <filesystem>
#include <optional>

#include "base/error.h"
#include "hw/libresoc/object.h"
#include "hw/libresoc/timing.h"
#include "hw/libresoc/trace.h"
#include "tools/commands.h"
#include "tools/files.h"
#include "tools/kernel_launch.h"
#include "tools/sim_states.h"
#include "tools/sim_watch.h"

namespace tachylite::tools {
namespace {

using namespace libresoc;

constexpr uint64_t kStackEnd = 0x80000000;
constexpr uint64_t kStackBytes = 1 << 20;
/// The ABI lets a function write to its caller's frame.
constexpr uint64_t kFirstFrameBytes = 256;

// Linux's numbers on Power.
constexpr uint64_t kExit = 1, kWrite = 4, kExitGroup = 234;

/// Runs programs under the tracer and the timing model that the request asks for.
class Session {
 public:
  Session(const SimulateRequest& request, std::FILE* trace)
      : request_(request), watch_(request, default_machine(), trace) {}

  /// Returns the status, if the program called `exit`. Throws an Error if it stops in any other way than by finishing.
  std::optional<int> run(const std::string& name, const Program& program, State& state, const Memory& memory,
                         bool has_system) {
    RunOptions options{.instruction_budget = request_.budget, .observer = watch_.start_job(name, state)};
    while (true) {
      const Outcome outcome = libresoc::run(program, state, memory, options);
      if (outcome.stop == Stop::finished) return std::nullopt;
      if (outcome.stop == Stop::over_budget) fail("{}; --budget is {}", outcome.message, request_.budget);
      if (outcome.stop != Stop::system_call) fail("{}", outcome.message);
      const uint64_t call = state.gpr[0];
      if (!has_system || outcome.level != 0 || (call != kExit && call != kExitGroup && call != kWrite)) {
        fail("a call that nothing here serves (r0 is {}), at {:#x}: sc {}", call, state.pc - 4, outcome.level);
      }
      if (call != kWrite) return static_cast<int>(state.gpr[3] & 0xff);
      write(state, memory);
      options.instruction_budget -= std::min(options.instruction_budget, outcome.instructions);
    }
  }

  void report_timing() { watch_.report_timing(); }

 private:
  static void write(State& state, const Memory& memory) {
    const uint64_t file = state.gpr[3], address = state.gpr[4], count = state.gpr[5];
    std::array<char, 4096> bytes{};
    for (uint64_t done = 0; done < count; done += bytes.size()) {
      const uint64_t part = std::min<uint64_t>(count - done, bytes.size());
      if ((file != 1 && file != 2) || !memory.read(address + done, bytes.data(), part)) {
        fail("cannot write {} bytes from {:#x} to file {}, at {:#x}: sc 0", count, address, file, state.pc - 4);
      }
      std::fwrite(bytes.data(), 1, part, file == 1 ? stdout : stderr);
    }
    state.gpr[3] = count;
    state.cr[0] &= ~kSo;
  }

  const SimulateRequest& request_;
  Watch<Observer, Tracer, TimedJob, Step, State> watch_;
};

Object load_object(const std::string& path, const std::string& text) {
  const std::span bytes(reinterpret_cast<const uint8_t*>(text.data()), text.size());
  const std::string name = path == "-" ? "standard input" : path;
  if (text.empty()) fail("{} is empty", name);
  if (!is_elf(bytes)) {
    if (text.find('\0') != std::string::npos) fail("{} is neither an ELF file nor UTF-8 text", name);
    return assemble(text, name);
  }
  try {
    return read_elf(bytes);
  } catch (const Error& error) {
    fail("{}: {}", name, error.what());
  }
}

int run_object(const SimulateRequest& request, Object& object) {
  std::vector<std::byte> stack(kStackBytes);
  Memory memory{
      {{kStackEnd - kStackBytes, kStackBytes, stack.data()},
       {object.code_address, object.code.size() * 4, reinterpret_cast<std::byte*>(object.code.data()), false}}};
  for (Segment& segment : object.data) {
    memory.regions.push_back(
        {segment.address, segment.bytes.size(), reinterpret_cast<std::byte*>(segment.bytes.data()), segment.writable});
  }
  State state{.pc = object.entry, .lr = kExitAddress};
  state.gpr[1] = kStackEnd - kFirstFrameBytes;

  Session session(request, stdout);
  const std::optional<int> status =
      session.run(request.file, Program(object.code, object.code_address), state, memory, true);
  if (!status) {
    std::erase_if(object.data, [](const Segment& segment) { return !segment.writable; });
    fmt::print("{}\n", describe_state(state, object.data));
  }
  session.report_timing();
  return status.value_or(0);
}

int run_states(const SimulateRequest& request) {
  Session session(request, stderr);
  const bool all_ran =
      run_state_lines(request.states, [&](const std::string& name, const Program& program, State& state,
                                          const Memory& memory) { session.run(name, program, state, memory, false); });
  session.report_timing();
  return all_ran ? 0 : 1;
}

int run_request(const SimulateRequest& request) {
  for (const std::string& output : {request.output, request.report}) {
    for (const std::string& input : {request.file, request.states, request.timing}) {
      std::error_code ignored;
      if (std::filesystem::equivalent(input, output, ignored)) fail("{} would be written over", input);
    }
  }
  const std::string file = request.states.empty() ? read_file(request.file) : "";
  if (simulate_kernel(request, file)) return 0;
  if (!request.global_size.empty() || !request.kernel.empty()) {
    fail("{} holds no kernels: it is not Kernel SPIR-V, an AMDHSA code object or a zebin file", request.file);
  }
  if (!request.target.empty() && request.target != "libresoc") {
    fail("there is no simulator for \"{}\" that runs anything but kernels; assembly and --states are for libresoc",
         request.target);
  }
  if (!request.states.empty()) return run_states(request);
  Object object = load_object(request.file, file);
  if (request.lists) fmt::print("{}", disassemble(object.code, object.code_address));
  if (!request.output.empty()) {
    const std::vector<uint8_t> bytes = write_elf(object);
    write_file(request.output, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
  return request.lists || !request.output.empty() ? 0 : run_object(request, object);
}

}  // namespace

int simulate(const SimulateRequest& request) {
  try {
    const int status = run_request(request);
    if (std::fflush(stdout) != 0) fail("cannot write to standard output");
    return status;
  } catch (const Error&) {
    // A trace should come before the message that ends it.
    std::fflush(stdout);
    throw;
  }
}

}  // namespace tachylite::tools
