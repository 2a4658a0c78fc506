#include "runtime/units.h"

#include <algorithm>
#include <chrono>

#include "runtime/image/image_unit.h"
#include "runtime/inspect/inspector.h"
#include "runtime/ray/traversal.h"

namespace tachylite::runtime {
namespace {

void read_clock(std::byte* exchange, uint32_t lanes) {
  const uint64_t now = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  auto* words = reinterpret_cast<uint32_t*>(exchange);
  std::fill_n(words, lanes, static_cast<uint32_t>(now));
  std::fill_n(words + lanes, lanes, static_cast<uint32_t>(now >> 32));
}

}  // namespace

void call_unit(Worker& worker, abi::Unit unit, std::byte* exchange, uint64_t lane_mask, uint32_t lanes) {
  switch (unit) {
    case abi::Unit::image: return call_image_unit(worker, exchange, lane_mask, lanes);
    case abi::Unit::traversal: return call_traversal_unit(worker, exchange, lane_mask, lanes);
    case abi::Unit::clock: return read_clock(exchange, lanes);
    case abi::Unit::probe: return inspect::call_probe_unit(worker, exchange, lane_mask, lanes);
    default: fail("the device has no unit {}", static_cast<uint32_t>(unit));
  }
}

}  // namespace tachylite::runtime
