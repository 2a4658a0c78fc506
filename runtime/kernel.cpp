#include "runtime/kernel.h"

#include "base/bits.h"

namespace tachylite::runtime {

std::byte* Worker::memory(size_t size_bytes) {
  const size_t lines = divide_rounding_up(size_bytes + abi::kReadSlackBytes, sizeof(CacheLine));
  if (memory_.size() < lines) memory_.resize(lines);
  return memory_.front().bytes.data();
}

Worker& Worker::nested() {
  if (nested_) return *nested_;
  nested_ = std::make_unique<Worker>(device_, slot_);
  nested_->inspection = inspection;
  return *nested_;
}

}  // namespace tachylite::runtime
