#pragma once

// The names in a data directory.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace zabd::snapshot {

/// Numbers the log's files, without gaps.
enum class SegmentId : std::uint64_t {};
/// Numbers the checkpoint databases. Each snapshot received starts a new one.
enum class Generation : std::uint64_t {};

inline constexpr const char* metadata_name = "zabd.meta";

[[nodiscard]] std::string name_of(SegmentId id);
[[nodiscard]] std::string name_of(Generation generation);

/// Each is empty unless `name` is exactly what name_of gives.
[[nodiscard]] std::optional<SegmentId> segment_id(std::string_view name);
[[nodiscard]] std::optional<Generation> generation_of(std::string_view name);

/// File systems and volume managers put these into directories that are otherwise empty.
[[nodiscard]] inline bool is_furniture(std::string_view name) {
  return name == "lost+found" || name.starts_with('.');
}

}  // namespace zabd::snapshot
