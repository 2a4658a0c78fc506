// The shared functions that answer within a run: the data ports, the gateway and the sampler's size query.
#include "hw/intel/data_port.h"

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "hw/abi/image_descriptor.h"
#include "hw/intel/meanings.h"
#include "hw/intel/operands.h"

namespace tachylite::intel {
namespace {

constexpr unsigned kMostMessageChannels = 16;
constexpr unsigned kMostPayloadBytes = 32 * kRegisterBytes;

template <typename T>
T atomic_result(Atomic operation, T old, T first, T second) {
  using Signed = std::make_signed_t<T>;
  const auto real = [](T bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); };
  switch (operation) {
    case Atomic::and_: return old & first;
    case Atomic::or_: return old | first;
    case Atomic::xor_: return old ^ first;
    case Atomic::exchange: return first;
    case Atomic::increment: return old + 1;
    case Atomic::decrement:
    case Atomic::predecrement: return old - 1;
    case Atomic::add: return old + first;
    case Atomic::subtract: return old - first;
    case Atomic::reverse_subtract: return first - old;
    case Atomic::signed_max: return std::max<Signed>(old, first);
    case Atomic::signed_min: return std::min<Signed>(old, first);
    case Atomic::unsigned_max: return std::max(old, first);
    case Atomic::unsigned_min: return std::min(old, first);
    case Atomic::compare_exchange: return old == first ? second : old;
    case Atomic::float_max: return std::bit_cast<uint32_t>(meanings::maximum(real(old), real(first)));
    case Atomic::float_min: return std::bit_cast<uint32_t>(meanings::minimum(real(old), real(first)));
    case Atomic::float_compare_exchange: break;
  }
  return real(old) == real(first) ? second : old;
}

/// One message on its way.
class Port {
 public:
  Port(const Instruction& in, const Descriptor& descriptor, const Message& message, uint32_t enabled, State& state,
       Context& context)
      : m_(message), size_(in.size), enabled_(enabled), context_(context) {
    const unsigned first = descriptor.payload_length();
    const unsigned second = descriptor.second_payload_length();
    const unsigned addresses = m_.address_length();
    payload_ = state.register_bytes(in.src[0].number);
    data_ = second != 0 ? state.register_bytes(in.src[1].number) : payload_ + addresses * kRegisterBytes;
    // The hardware sees two payloads as one, wherever they are split.
    if (second != 0 && first != addresses) {
      std::memcpy(state.staging.data(), payload_, first * kRegisterBytes);
      std::memcpy(&state.staging[first * kRegisterBytes], data_, second * kRegisterBytes);
      payload_ = state.staging.data();
      data_ = payload_ + addresses * kRegisterBytes;
    }
    response_ = in.dst.file == File::null ? discarded_.data() : state.register_bytes(in.dst.number);
  }

  void run() {
    switch (m_.kind) {
      case MessageKind::untyped:
      case MessageKind::scattered:
      case MessageKind::bytes: return scatter_or_gather();
      case MessageKind::atomic: return m_.element_bytes == 8 ? atomic<uint64_t>() : atomic<uint32_t>();
      case MessageKind::image_size: return image_size();
      // These two come here only in a thread's last message.
      case MessageKind::end_of_thread: return;
      case MessageKind::unit: fail("a call of a unit cannot end the thread");
      default: return block();
    }
  }

 private:
  bool is_stateless() const { return m_.surface > kBindless && m_.surface != kSharedMemory; }

  void aim(uint64_t address) {
    if (!m_.a64 && m_.surface <= kBindless && m_.surface >= context_.environment.surfaces.size()) {
      fail("the binding table has no surface {}", m_.surface);
    }
    window_ = window_of(m_, address, context_.environment);
  }

  /// Null outside a surface.
  std::byte* locate(uint64_t address, unsigned size, bool writes) {
    if (window_.holds(address, size)) return window_.bytes + (address - window_.address);
    const std::string_view verb = writes ? "write" : "read";
    if (!m_.a64 && m_.kind != MessageKind::image_size) {
      if (!is_stateless()) return nullptr;
      fail("a {} at offset {:#x} is outside the thread's {} bytes of scratch memory", verb, address,
           window_.size_bytes);
    }
    const sim::Memory* const memory = context_.environment.memory;
    const std::optional<sim::Region> region = memory != nullptr ? memory->find(address) : std::nullopt;
    if (!region || !region->holds(address, size) || (writes && !region->writable)) {
      throw StrayAddress(fmt::format("a {} of {} bytes at {:#x} is out of reach", verb, size, address), address);
    }
    return region->bytes + (address - region->address);
  }

  void record(uint64_t address, const std::byte* bytes, unsigned size, bool is_store) {
    if (context_.transfers == nullptr) return;
    uint64_t value = 0;
    std::memcpy(&value, bytes, size);
    context_.transfers->push_back({m_.a64 ? address : address_of(bytes), value, static_cast<uint8_t>(size), is_store});
  }

  void read(uint64_t address, uint8_t* slot, unsigned size) {
    const std::byte* const bytes = locate(address, size, false);
    std::memset(slot, 0, std::max(size, 4U));
    if (bytes == nullptr) return;
    std::memcpy(slot, bytes, size);
    record(address, bytes, size, false);
  }

  void write(uint64_t address, const uint8_t* slot, unsigned size) {
    std::byte* const bytes = locate(address, size, true);
    if (bytes == nullptr) return;
    std::memcpy(bytes, slot, size);
    record(address, bytes, size, true);
  }

  /// They are copied, since the response may replace them.
  void take_addresses() {
    const uint8_t* const first = payload_ + (m_.header ? kRegisterBytes : 0);
    const uint64_t kept = significant_address_bits(m_);
    if (m_.a64) {
      for (unsigned n = 0; n < kMostMessageChannels; ++n) addresses_[n] = load<uint64_t>(first + 8 * n) & kept;
    } else {
      const bool adds_offset = m_.header && (m_.kind == MessageKind::bytes || m_.kind == MessageKind::scattered);
      const uint32_t offset = adds_offset ? load<uint32_t>(payload_ + 8) : 0;
      const unsigned shift = m_.kind == MessageKind::scattered ? 2 : 0;
      for (unsigned n = 0; n < kMostMessageChannels; ++n) {
        addresses_[n] = uint64_t{load<uint32_t>(first + 4 * n) + offset} << shift & kept;
      }
    }
    aim(addresses_[std::countr_zero(enabled_)]);
  }

  void scatter_or_gather() {
    take_addresses();
    const unsigned slot_bytes = std::max<unsigned>(m_.element_bytes, 4);
    uint32_t elements = m_.kind == MessageKind::untyped ? m_.components : (1U << m_.count) - 1;
    for (unsigned row = 0; elements != 0; elements &= elements - 1, ++row) {
      for (uint32_t left = enabled_; left != 0; left &= left - 1) {
        const unsigned n = std::countr_zero(left);
        const uint64_t address = addresses_[n] + std::countr_zero(elements) * m_.element_bytes;
        const unsigned slot = (row * m_.channels + n) * slot_bytes;
        m_.write ? write(address, data_ + slot, m_.element_bytes) : read(address, response_ + slot, m_.element_bytes);
      }
    }
  }

  template <typename T>
  void atomic() {
    take_addresses();
    std::array<T, 2 * kMostMessageChannels> operands{};
    std::memcpy(operands.data(), data_, m_.data_length() * kRegisterBytes);
    for (uint32_t left = enabled_; left != 0; left &= left - 1) {
      const unsigned n = std::countr_zero(left);
      T old = 0;
      if (std::byte* const bytes = locate(addresses_[n], sizeof(T), true)) {
        const auto next = [&] { return atomic_result(m_.atomic, old, operands[n], operands[m_.channels + n]); };
        // A workgroup's threads all run on one of the host's.
        if (!m_.a64 && m_.surface > kBindless) {
          old = load<T>(bytes);
          store(bytes, next());
        } else {
          const std::atomic_ref<T> shared(*reinterpret_cast<T*>(bytes));
          old = shared.load();
          while (!shared.compare_exchange_weak(old, next())) {
          }
        }
        record(addresses_[n], bytes, sizeof(T), true);
        if (m_.atomic == Atomic::predecrement) --old;
      }
      if (m_.returns) store(response_ + n * sizeof(T), old);
    }
  }

  void block() {
    const bool is_scratch = m_.kind == MessageKind::scratch;
    const unsigned size = m_.count * (is_scratch ? kRegisterBytes : 16);
    uint64_t address = load<uint32_t>(payload_ + 8) * uint64_t{m_.kind == MessageKind::block ? 16U : 1U};
    if (m_.a64) address = load<uint64_t>(payload_);
    if (is_scratch) address = m_.offset * kRegisterBytes;
    if (!m_.a64 && is_stateless()) address += load<uint32_t>(payload_ + 20) & ~0x3ffU;
    address &= significant_address_bits(m_);
    aim(address);

    const bool is_masked = is_scratch && m_.write && enabled_ != low_bits(size_);
    if (!is_masked && context_.transfers == nullptr && window_.holds(address, size)) {
      std::byte* const bytes = window_.bytes + (address - window_.address);
      for (unsigned done = 0; done < size; done += 16) {
        m_.write ? std::memcpy(bytes + done, data_ + done, 16) : std::memcpy(response_ + done, bytes + done, 16);
      }
      return;
    }
    for (unsigned done = 0; done < size; done += 4) {
      if (is_masked && (enabled_ >> done / 4 % size_ & 1) == 0) continue;
      m_.write ? write(address + done, data_ + done, 4) : read(address + done, response_ + done, 4);
    }
  }

  void image_size() {
    const uint8_t* const first = payload_ + (m_.header ? kRegisterBytes : 0);
    std::array<uint32_t, kMostMessageChannels> levels{};
    std::memcpy(levels.data(), first, m_.channels * sizeof(uint32_t));
    std::memcpy(addresses_.data(), first + m_.channels * sizeof(uint32_t), m_.channels * sizeof(uint64_t));
    for (uint32_t left = enabled_; left != 0; left &= left - 1) {
      const unsigned n = std::countr_zero(left);
      const auto image = load<abi::ImageDescriptor>(locate(addresses_[n], sizeof(abi::ImageDescriptor), false));
      const auto minified = [&](uint32_t size) {
        return std::min(size, std::max(size >> std::min(levels[n], 31U), 1U));
      };
      const bool hides_layer = context_.environment.reports_zero_layers && image.depth == 1;
      const std::array<uint32_t, 4> answer{minified(image.width), minified(image.height),
                                           m_.volume     ? minified(image.depth)
                                           : hides_layer ? 0
                                                         : image.depth,
                                           image.level_count};
      for (unsigned k = 0; k < answer.size(); ++k) store(response_ + (k * m_.channels + n) * 4, answer[k]);
    }
  }

  const Message& m_;
  const unsigned size_;
  const uint32_t enabled_;
  Context& context_;
  const uint8_t* payload_;
  const uint8_t* data_;
  uint8_t* response_;
  sim::Region window_;
  std::array<uint64_t, kMostMessageChannels> addresses_;
  std::array<uint8_t, kMostPayloadBytes> discarded_;
};

static_assert(sizeof(State) - kGeneralBytes >= kMostPayloadBytes, "a payload is read whole, even from r127");

/// With the parts that are in a0.
Descriptor descriptor_now(const Instruction& instruction, const State& state) {
  Descriptor descriptor = instruction.descriptor;
  if (descriptor.in_register) descriptor.bits = load<uint32_t>(state.address.data());
  if (descriptor.extended_register >= 0) {
    const auto extended = load<uint32_t>(&state.address[2 * descriptor.extended_register]);
    descriptor.function = static_cast<SharedFunction>(extended & 15);
    descriptor.extended_bits = extended & ~0x3fU;
  }
  descriptor.in_register = false;
  descriptor.extended_register = -1;
  return descriptor;
}

}  // namespace

std::optional<Message> served_message(const Instruction& in, const Descriptor& descriptor) {
  const std::optional<Message> message = read_message(descriptor);
  if (!message || message->data_length() > 16 || message->response_length() > 16) return std::nullopt;
  if (message->has_channels() && in.size > message->channels) return std::nullopt;
  const unsigned response = message->response_length();
  // A narrow instruction may leave out the registers that only its missing channels would fill.
  const unsigned unused = message->has_channels() && response != 0 && in.size < 8 ? message->element_length() - 1 : 0;
  if (in.dst.file != File::null && in.dst.number + response - unused > kRegisterCount) return std::nullopt;
  return message;
}

void send_message(const Site& site, uint32_t enabled, State& state, Context& context) {
  const Instruction& in = site.instruction;
  const Descriptor descriptor = site.message ? in.descriptor : descriptor_now(in, state);
  const std::optional<Message> found = site.message ? std::nullopt : served_message(in, descriptor);
  if (!site.message && (!found || found->kind == MessageKind::unit)) fail("the simulator does not serve this message");
  const Message& message = site.message ? *site.message : *found;
  if (message.kind == MessageKind::fence) {
    std::atomic_thread_fence(std::memory_order_seq_cst);
  } else if (message.kind == MessageKind::barrier) {
    state.at_barrier = true;
  } else if (enabled != 0 || !message.has_channels()) {
    Port(in, descriptor, message, enabled, state, context).run();
  }
}

}  // namespace tachylite::intel
