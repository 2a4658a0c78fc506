// The inspector's files, whose formats docs/inspecting.md gives. All of these throw an Error that names the file.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>

namespace tachylite::probes {
class Catalog;
}

namespace tachylite::runtime::inspect {

struct Finding;
class Names;
struct ProfileData;

inline constexpr int kFindingsVersion = 1;
inline constexpr int kProfileVersion = 1;

/// Replaces one device's findings, each with its count, and keeps those of other devices and processes. A file that
/// holds anything else is left alone.
void merge_findings_into(const std::string& path, const std::string& device,
                         std::span<const std::pair<const Finding*, uint64_t>> findings);

void clear_findings(const std::string& path);
size_t count_findings(const std::string& path);

/// Removes the profiles in a folder, with their traces, and nothing else.
void clear_profiles(const std::string& folder);
/// `stem` is "profile" or "trace". A folder's first device has "profile.json", its second "profile-2.json", and so on.
std::string profile_path(const std::string& folder, const char* stem, uint32_t number);
/// The first number that no device has taken.
uint32_t claim_profile_number(const std::string& folder);
void write_profile(const std::string& folder, uint32_t number, const ProfileData& data, const probes::Catalog& catalog,
                   const Names& names);

}  // namespace tachylite::runtime::inspect
