#include "runtime/queue/command_stream.h"

#include <algorithm>

#include "hw/abi/kernel.h"

namespace tachylite::runtime {

void CommandStream::start_block(size_t size_bytes) {
  // Blocks double from 4 KiB, for the many short command buffers, to 64 KiB, which malloc still serves without mmap.
  const size_t usual_bytes = size_t{4096} << std::min<size_t>(blocks_in_use_, 4);
  if (blocks_in_use_ == blocks_.size()) blocks_.push_back({nullptr, 0});
  Block& block = blocks_[blocks_in_use_];
  if (block.size_bytes < size_bytes) {
    size_bytes = std::max(size_bytes, usual_bytes);
    block = {std::make_unique_for_overwrite<std::byte[]>(size_bytes + abi::kReadSlackBytes), size_bytes};
  }
  ++blocks_in_use_;
  unused_ = {block.memory.get(), block.size_bytes};
}

void CommandStream::clear(bool release_memory) {
  unused_ = {};
  first_ = nullptr;
  tail_ = &first_;
  blocks_in_use_ = 0;
  if (release_memory) blocks_.clear();
}

void CommandStream::run(CommandProcessor& processor) const {
  for (const Link* link = first_; link != nullptr; link = link->next) link->run(*link, processor);
}

}  // namespace tachylite::runtime
