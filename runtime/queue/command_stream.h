#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <vector>

#include "base/bits.h"

namespace tachylite::runtime {

class CommandProcessor;

/// Recorded commands (see commands.h) and their data. Running it changes nothing in it, so any number of queues may.
class CommandStream {
 public:
  CommandStream() = default;
  CommandStream(const CommandStream&) = delete;
  CommandStream& operator=(const CommandStream&) = delete;

  template <typename Command>
  void append(const Command& command) {
    static_assert(std::is_trivially_destructible_v<Command> && alignof(Command) <= kAlignment);
    const auto run = [](const Link& link, CommandProcessor& processor) {
      static_cast<const Node<Command>&>(link).command.run(processor);
    };
    Link* link = new (allocate(sizeof(Node<Command>))) Node<Command>{{run, nullptr}, command};
    *tail_ = link;
    tail_ = &link->next;
  }

  /// Memory that lasts until `clear`. A kernel may read it.
  std::byte* allocate(size_t size_bytes) {
    size_bytes = align_up(size_bytes, kAlignment);
    if (unused_.size() < size_bytes) start_block(size_bytes);
    std::byte* memory = unused_.data();
    unused_ = unused_.subspan(size_bytes);
    return memory;
  }

  std::span<const std::byte> copy(const void* data, size_t size_bytes) {
    std::byte* memory = allocate(size_bytes);
    if (size_bytes != 0) std::memcpy(memory, data, size_bytes);
    return {memory, size_bytes};
  }

  /// Keeps the memory for the next recording, unless told to release it.
  void clear(bool release_memory);

  void run(CommandProcessor& processor) const;

 private:
  static constexpr size_t kAlignment = 8;

  struct Link {
    void (*run)(const Link& link, CommandProcessor& processor);
    Link* next;
  };
  template <typename Command>
  struct Node : Link {
    Command command;
  };
  struct Block {
    std::unique_ptr<std::byte[]> memory;
    size_t size_bytes;
  };

  void start_block(size_t size_bytes);

  std::span<std::byte> unused_;
  Link* first_ = nullptr;
  Link** tail_ = &first_;
  std::vector<Block> blocks_;
  size_t blocks_in_use_ = 0;
};

}  // namespace tachylite::runtime
