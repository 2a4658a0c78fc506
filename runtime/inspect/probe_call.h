#pragma once

#include <bit>
#include <cstdint>

#include "compiler/probes/catalog.h"

namespace tachylite::runtime::inspect {

/// One subgroup's visit to a probe.
struct ProbeCall {
  uint32_t* exchange;
  uint64_t lane_mask;
  uint32_t lanes;
  uint32_t site_number;
  const probes::Site& site;

  uint32_t first_lane() const { return std::countr_zero(lane_mask); }
  uint32_t lane_count() const { return std::popcount(lane_mask); }

  uint32_t& word(uint32_t number, uint32_t lane) const { return exchange[number * lanes + lane]; }
  uint32_t value(uint32_t index, uint32_t lane) const { return word(probes::kValueWord + index, lane); }
  uint64_t address(uint32_t lane) const { return value(0, lane) | uint64_t{value(1, lane)} << 32; }
  /// One of the values, for all lanes.
  const uint32_t* row(uint32_t index) const { return &word(probes::kValueWord + index, 0); }
  /// In its workgroup.
  uint32_t index(uint32_t lane) const { return word(probes::kValueWord - 1, lane); }

  probes::Identity identity(uint32_t lane) const {
    probes::Identity identity;
    for (uint32_t part = 0; part < identity.size(); ++part) identity[part] = word(probes::kIdentityWord + part, lane);
    return identity;
  }

  template <typename Visit>
  void for_each_lane(Visit visit) const {
    for (uint64_t rest = lane_mask; rest != 0; rest &= rest - 1) visit(static_cast<uint32_t>(std::countr_zero(rest)));
  }
};

}  // namespace tachylite::runtime::inspect
