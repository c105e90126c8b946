#include "daemon/zookeeper/protocol.hpp"

#include <boost/endian/arithmetic.hpp>

namespace zabd::zookeeper {
namespace {

using boost::endian::big_int32_t;
using boost::endian::big_int64_t;
using boost::endian::big_uint32_t;
using boost::endian::big_uint64_t;

struct PackedReplyHeader {
  big_int32_t length;
  big_int32_t xid;
  big_uint64_t zxid;
  big_int32_t code;
};

struct PackedStat {
  big_uint64_t czxid, mzxid;
  big_int64_t ctime, mtime;
  big_int32_t version, cversion, aversion;
  big_uint64_t owner;
  big_uint32_t data_length, num_children;
  big_uint64_t pzxid;
};
static_assert(sizeof(PackedStat) == 68);

/// The only state that a server ever reports.
constexpr std::int32_t sync_connected = 3;

void write_part_header(jute::Writer out, OpCode op, bool last, std::int32_t code) {
  out.write_int(number(op));
  out.write_bool(last);
  out.write_int(code);
}

}  // namespace

Reply::Reply(std::string& out, Xid xid, Zxid zxid) : out_(out), start_(out.size()) {
  body().write_packed(PackedReplyHeader{0, number(xid), zxid.packed(), number(Code::ok)});
}

void Reply::finish(Code code) {
  if (code != Code::ok) {
    cut_to(sizeof(PackedReplyHeader) - sizeof(PackedReplyHeader::code));
    body().write_int(number(code));
  }
  body().rewrite_count(start_, size() - length_bytes);
}

void write_notification(std::string& out, Zxid zxid, Notice notice, std::string_view path) {
  Reply frame(out, Xid::notification, zxid);
  frame.body().write_int(number(notice));
  frame.body().write_int(sync_connected);
  frame.body().write_string(path);
  frame.finish();
}

void write_stat(jute::Writer out, const datatree::Stat& stat) {
  out.write_packed(PackedStat{stat.czxid.packed(), stat.mzxid.packed(),
                              stat.ctime.time_since_epoch().count(),
                              stat.mtime.time_since_epoch().count(), number(stat.version),
                              number(stat.cversion), number(stat.aversion), number(stat.owner),
                              stat.data_length, stat.num_children, stat.pzxid.packed()});
}

void write_acl(jute::Writer out, const datatree::Acl& acl) {
  out.write_count(acl.size());
  for (const datatree::AclEntry& entry : acl) {
    out.write_int(static_cast<std::int32_t>(entry.permissions));
    out.write_string(entry.scheme);
    out.write_string(entry.id);
  }
}

datatree::Acl read_acl(jute::Reader& in) {
  datatree::Acl acl;
  for (std::size_t left = in.read_count(); left > 0; --left) {
    datatree::AclEntry& entry = acl.emplace_back();
    entry.permissions = static_cast<datatree::Permissions>(in.read_int());
    entry.scheme = in.read_string();
    entry.id = in.read_string();
  }
  return acl;
}

OpCode read_part(jute::Reader& in) {
  const OpCode op{in.read_int()};
  const bool last = in.read_bool();
  in.read_int();
  if (!last && op == OpCode::error) throw jute::DecodeError("a part of a multi has no type");
  return last ? OpCode::error : op;
}

void write_part(jute::Writer out, OpCode op) {
  write_part_header(out, op, false, number(Code::ok));
}

void write_failed_part(jute::Writer out, Code code) {
  write_part_header(out, OpCode::error, false, number(code));
  out.write_int(number(code));
}

void write_last_part(jute::Writer out) {
  write_part_header(out, OpCode::error, true, -1);
}

}  // namespace zabd::zookeeper
