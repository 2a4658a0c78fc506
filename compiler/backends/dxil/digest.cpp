// MD5's compression function (RFC 1321) under another padding, which is why no library's MD5 will do.
#include <bit>
#include <cmath>

#include "compiler/backends/dxil/program.h"

namespace tachylite::dxil {
namespace {

using State = std::array<uint32_t, 4>;

constexpr size_t kBlockBytes = 64;
constexpr unsigned kSteps = 64;

void compress(State& state, const std::array<uint32_t, kSteps>& sines, std::span<const uint8_t> block) {
  // For each round: its rotations, and the first word that it reads and the step to the next.
  constexpr int kRotations[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
  constexpr unsigned kFirstWords[] = {0, 1, 5, 0};
  constexpr unsigned kWordSteps[] = {1, 5, 3, 7};
  State mixed = state;
  for (unsigned step = 0; step < kSteps; ++step) {
    const auto [a, b, c, d] = mixed;
    const unsigned round = step / 16;
    const uint32_t functions[] = {(b & c) | (~b & d), (b & d) | (c & ~d), b ^ c ^ d, c ^ (b | ~d)};
    const size_t first_byte = (kFirstWords[round] + kWordSteps[round] * step) % 16 * sizeof(uint32_t);
    uint32_t word = 0;
    for (unsigned byte = 0; byte < sizeof word; ++byte) word |= uint32_t{block[first_byte + byte]} << 8 * byte;
    mixed = {d, b + std::rotl(a + functions[round] + word + sines[step], kRotations[round][step % 4]), b, c};
  }
  for (size_t index = 0; index < state.size(); ++index) state[index] += mixed[index];
}

void put_word(uint8_t* to, uint32_t word) {
  for (unsigned byte = 0; byte < sizeof word; ++byte) to[byte] = word >> 8 * byte;
}

/// The last block starts with the length in bits, and ends with another form of it. What is left of the message and
/// its end mark go between the two if they fit, and otherwise in a block before.
std::vector<uint8_t> padded(std::span<const uint8_t> bytes) {
  constexpr uint8_t kEndMark = 0x80;
  const size_t whole = bytes.size() / kBlockBytes * kBlockBytes;
  const bool fits = bytes.size() - whole + 1 + 2 * sizeof(uint32_t) <= kBlockBytes;
  std::vector<uint8_t> message(bytes.begin(), bytes.end());
  message.push_back(kEndMark);
  if (fits) message.insert(message.begin() + static_cast<ptrdiff_t>(whole), sizeof(uint32_t), 0);
  message.resize(whole + (fits ? 1 : 2) * kBlockBytes);
  put_word(&message[message.size() - kBlockBytes], bytes.size() * 8);
  put_word(&message[message.size() - sizeof(uint32_t)], bytes.size() * 2 + 1);
  return message;
}

}  // namespace

std::array<uint8_t, 16> digest(std::span<const uint8_t> bytes) {
  std::array<uint32_t, kSteps> sines{};
  for (unsigned step = 0; step < kSteps; ++step) {
    sines[step] = static_cast<uint32_t>(std::ldexp(std::fabs(std::sin(step + 1.0)), 32));
  }
  State state = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
  const std::vector<uint8_t> message = padded(bytes);
  for (size_t first = 0; first < message.size(); first += kBlockBytes) {
    compress(state, sines, std::span(message).subspan(first, kBlockBytes));
  }
  std::array<uint8_t, 16> result{};
  for (size_t index = 0; index < state.size(); ++index) put_word(&result[index * sizeof(uint32_t)], state[index]);
  return result;
}

}  // namespace tachylite::dxil
