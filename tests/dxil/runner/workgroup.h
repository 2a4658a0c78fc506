// Runs a workgroup's invocations one at a time, each on a stack of its own, so that they can wait for one another.
#pragma once

#include <ucontext.h>

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace tachylite::test {

using Triple = std::array<uint32_t, 3>;
/// A resource's class, its range and its register.
using ResourceName = std::tuple<uint64_t, uint64_t, uint64_t>;

inline constexpr uint32_t kWaveLanes = 8;

/// A call of a dx.op function. Arguments and results are their bits, zero-extended.
struct Call {
  uint64_t opcode = 0;
  /// Those after the opcode.
  const uint64_t* arguments = nullptr;
  uint64_t* results = nullptr;
  /// Of the overload.
  bool is_float = false;
  unsigned bits = 0;
  /// Where it is in the code.
  uint64_t site = 0;
};

class Workgroup {
 public:
  /// The calls of a wave's active lanes, by lane.
  using Wave = std::map<uint32_t, const Call*>;

  Workgroup(void (*entry)(), Triple size);

  void run(Triple id);

  // For the invocation that is running.
  static Workgroup& current();
  uint32_t index() const { return running_; }
  Triple local_id() const;
  void wait_at_barrier();
  /// Waits for the lanes that come to the same call. `combine` is then run once for them all.
  void wait_for_wave(const Call& call, void (*combine)(const Wave&));

  const Triple size;
  Triple id{};
  std::map<ResourceName, std::string> resources;

 private:
  enum class State : uint8_t { ready, in_wave_operation, at_barrier, finished };

  struct Invocation {
    ucontext_t context{};
    std::vector<char> stack;
    State state = State::ready;
    const Call* call = nullptr;
    void (*combine)(const Wave&) = nullptr;
  };

  static void start();
  void wait(State state);
  void run_wave(uint32_t first);

  void (*entry_)();
  std::vector<Invocation> invocations_;
  ucontext_t scheduler_{};
  uint32_t running_ = 0;
};

/// Carries out the operation as DXIL's specification has it. Ends the program if there is none.
void perform(const Call& call);

}  // namespace tachylite::test
