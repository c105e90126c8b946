#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include <boost/describe/class.hpp>

#include "common/ids.hpp"
#include "common/time.hpp"
#include "datatree/limits.hpp"
#include "datatree/stat.hpp"

namespace zabd::datatree {

/// A node's place in memory and among the records. It is the same on every member.
enum class Slot : std::uint32_t { root, zookeeper, quota, config };

[[nodiscard]] inline bool is_system(Slot slot) {
  return slot <= Slot::config;
}

/// An ACL's place in the AclTable, and likewise the same on every member.
enum class AclId : std::uint32_t { open };
/// As many as a node has room for.
inline constexpr unsigned acl_bits = 29;

struct Value {
  std::string_view data;
  /// Only with no data.
  bool null = false;
};

/// A node's name and value, in one allocation. The bits that their lengths leave over hold its
/// AclId, and whether it has Traits.
class Content {
 public:
  Content() = default;
  Content(std::string_view name, Value value, AclId acl)
      : bytes_(
            std::make_unique_for_overwrite<char[]>(capacity_for(name.size() + value.data.size()))),
        name_length_(name.size() & ((1U << name_bits) - 1)) {
    name.copy(bytes_.get(), name.size());
    overwrite(value);
    set_acl(acl);
  }

  /// A copy with another value.
  [[nodiscard]] Content with(Value value) const {
    Content copy(name(), value, acl());
    copy.has_traits_ = has_traits_;
    return copy;
  }

  [[nodiscard]] std::string_view name() const { return {bytes_.get(), name_length_}; }
  [[nodiscard]] std::string_view data() const {
    return {bytes_.get() + name_length_, data_length_};
  }
  [[nodiscard]] bool null_data() const { return null_data_; }
  [[nodiscard]] std::size_t size() const { return std::size_t{name_length_} + data_length_; }

  /// Whether `data` calls for an allocation of the present size.
  [[nodiscard]] bool fits(std::string_view data) const {
    return capacity_for(name_length_ + data.size()) == capacity_for(size());
  }
  /// The value must fit.
  void overwrite(Value value) {
    // GCC 12's std::ranges::copy would move one byte at a time.
    value.data.copy(bytes_.get() + name_length_, value.data.size());
    data_length_ = value.data.size() & ((1U << data_bits) - 1);
    null_data_ = value.null && value.data.empty();
  }

  [[nodiscard]] AclId acl() const { return static_cast<AclId>(acl_); }
  void set_acl(AclId acl) { acl_ = number(acl) & ((1U << acl_bits) - 1); }
  [[nodiscard]] bool has_traits() const { return has_traits_; }
  void set_has_traits(bool has_traits) { has_traits_ = has_traits; }

 private:
  static constexpr unsigned data_bits = 20;
  static constexpr unsigned name_bits = 13;
  static_assert(limits::value_bytes < 1U << data_bits && limits::path_bytes <= 1U << name_bits);

  /// Rounds up to what malloc hands out anyway: 8 bytes short of a multiple of 16.
  static std::size_t capacity_for(std::size_t size) { return (size + 7) / 16 * 16 + 8; }

  std::unique_ptr<char[]> bytes_;
  std::uint64_t data_length_ : data_bits = 0;
  std::uint64_t name_length_ : name_bits = 0;
  std::uint64_t acl_ : acl_bits = 0;
  bool null_data_ : 1 = false;
  bool has_traits_ : 1 = false;
};

/// What a node remembers of the children that came and went.
struct Lineage {
  Zxid pzxid;
  /// Children ever created, which is also the next sequence number. It wraps.
  std::uint32_t created = 0;
  friend bool operator==(Lineage, Lineage) = default;
};
BOOST_DESCRIBE_STRUCT(Lineage, (), (pzxid, created))

/// Addresses what only parents need. It is local to one member, so no record holds it.
enum class FamilyId : std::uint32_t { none = UINT32_MAX };

struct Node {
  Zxid czxid;
  Zxid mzxid;
  WallTime ctime;
  WallTime mtime;
  Version version{};
  Slot parent{};
  Content content;
  /// These two are the NodeStore's to set.
  FamilyId family = FamilyId::none;
  std::uint32_t hash = 0;

  /// That of a node that never had a child.
  [[nodiscard]] Lineage first_lineage() const { return {.pzxid = czxid}; }
};
static_assert(sizeof(Node) <= 64, "a node takes one cache line");

}  // namespace zabd::datatree
