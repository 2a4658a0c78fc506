// Intel's ELF container for kernels, as ocloc writes it: code in `.text.NAME`, described by YAML in `.ze_info`.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tachylite::intel {

inline constexpr uint16_t kElfMachine = 205;

/// Something that a thread expects in its registers when it starts.
struct PayloadItem {
  /// As the file names it, such as "arg_bypointer" or "local_size".
  std::string kind;
  uint32_t offset_bytes = 0;
  uint32_t size_bytes = 0;
  /// The kernel's argument that it belongs to, and where it starts within one that is passed by value.
  uint32_t argument = 0;
  uint32_t source_offset_bytes = 0;
  /// For a pointer: "stateless", "stateful" or "slm".
  std::string address_mode;
  uint32_t alignment = 16;
};

struct Binding {
  uint32_t surface = 0;
  uint32_t argument = 0;
};

/// One of a kernel's arguments, as its source declares it.
struct ZebinParameter {
  /// Such as "__global" or "__private".
  std::string address_space;
  uint32_t size_bytes = 0;
};

struct ZebinKernel {
  std::string name;
  std::vector<uint8_t> code;
  uint32_t simd_size = 8;
  uint32_t shared_bytes = 0;
  /// For each thread.
  uint32_t scratch_bytes = 0;
  /// For each channel, at "private_base_stateless".
  uint32_t private_bytes = 0;
  /// r1 onwards holds the first, and the registers after them the second.
  std::vector<PayloadItem> thread_payload;
  std::vector<PayloadItem> common_payload;
  std::vector<Binding> bindings;
  std::vector<ZebinParameter> parameters;
  std::optional<std::array<uint32_t, 3>> required_size;
  /// The section `.tachylite_call`, which only our own compiler writes.
  std::vector<uint8_t> call;
};

struct ZebinData {
  std::string name;
  uint64_t address = 0;
  std::vector<uint8_t> bytes;
  bool writable = false;
};

struct Zebin {
  std::vector<ZebinKernel> kernels;
  std::vector<ZebinData> data;
};

/// Places the data from `data_address` on, and relocates. Throws an Error that says what is wrong with the file.
Zebin read_zebin(std::span<const uint8_t> bytes, uint64_t data_address);

/// A file with the kernel's name, code, SIMD size, memory sizes, payloads, required size and call.
std::vector<uint8_t> write_zebin(const ZebinKernel& kernel);

}  // namespace tachylite::intel
