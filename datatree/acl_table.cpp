#include "datatree/acl_table.hpp"

#include <cstdint>
#include <memory>

#include "common/codec.hpp"
#include "datatree/acl_rules.hpp"
#include "datatree/footprint.hpp"
#include "datatree/record_key.hpp"

namespace zabd::datatree {
namespace {

using AclKey = RecordKey<RecordKind::acl, std::uint32_t>;

}  // namespace

AclTable::AclTable() {
  entries_.insert(AclId::open, {});
  by_record_.emplace(codec::encode(world_acl(Permissions::all)), AclId::open);
}

AclId AclTable::intern(const Acl& acl) {
  const std::string record = codec::encode(acl);
  if (const auto found = by_record_.find(record); found != by_record_.end()) return found->second;
  const AclId id = entries_.lowest_vacant();
  add(id, acl, record);
  tracker_.change(AclKey(number(id)).view(), std::nullopt, record);
  maybe_unused_.push_back(id);
  return id;
}

void AclTable::retain(AclId id) {
  if (id != AclId::open) ++entries_[id].references;
}

void AclTable::release(AclId id) {
  if (id != AclId::open && --entries_[id].references == 0) maybe_unused_.push_back(id);
}

void AclTable::collect() {
  for (const AclId id : maybe_unused_) {
    if (!contains(id) || entries_[id].references > 0) continue;
    footprint_ -= footprint_of(*entries_[id].acl);
    const std::string record = codec::encode(*entries_.extract(id).acl);
    by_record_.erase(record);
    tracker_.change(AclKey(number(id)).view(), record, std::nullopt);
  }
  maybe_unused_.clear();
}

void AclTable::load(std::string_view key, std::string_view value) {
  const AclId id{AclKey::parse(key)};
  if (number(id) >> acl_bits != 0) throw codec::DecodeError("an ACL's id is too large");
  if (contains(id) || by_record_.contains(value))
    throw codec::DecodeError("an ACL is stored twice");
  add(id, codec::decode<Acl>(value), value);
  tracker_.load(key, value);
}

void AclTable::add(AclId id, const Acl& acl, std::string_view record) {
  entries_.insert(id, {std::make_shared<const Acl>(acl)});
  by_record_.emplace(record, id);
  footprint_ += footprint_of(acl);
}

}  // namespace zabd::datatree
