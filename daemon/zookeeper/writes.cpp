#include "daemon/zookeeper/writes.hpp"

#include <utility>
#include <variant>

#include "datatree/limits.hpp"

namespace zabd::zookeeper {
namespace {

/// An enumeration, though ZooKeeper calls it flags.
enum class CreateMode : std::int32_t {
  persistent,
  ephemeral,
  sequential,
  ephemeral_sequential,
  container,
  ttl,
  ttl_sequential,
};

/// No node has this path, so a check of it always fails.
constexpr std::string_view impossible_path = "//";

bool is_create(OpCode op) {
  return op == OpCode::create || op == OpCode::create2 || op == OpCode::create_container ||
         op == OpCode::create_ttl;
}

/// Reads one op after another from a request's body.
class Translator {
 public:
  Translator(std::string_view body, const datatree::SessionHandle& session, WriteForm& form,
             datatree::Request& request)
      : in_(body), session_(session), form_(form), request_(request) {}

  void add(OpCode op) {
    request_.ops.push_back(read_op(op));
    form_.ops.push_back(op);
  }

  void add_parts() {
    form_.multi = true;
    for (OpCode op = read_part(in_); op != OpCode::error; op = read_part(in_)) {
      if (!is_create(op) && op != OpCode::remove && op != OpCode::set_data && op != OpCode::check) {
        throw jute::DecodeError("a multi cannot hold this op");
      }
      add(op);
    }
  }

 private:
  datatree::Op read_op(OpCode op) {
    if (is_create(op)) return read_create(op);
    if (op == OpCode::close_session) return datatree::CloseSession{session_};
    const std::string_view path = in_.read_string();
    if (op == OpCode::set_data) return read_set(path);
    if (op == OpCode::check) return datatree::Check{path, read_version()};
    if (op == OpCode::set_acl) {
      datatree::Acl acl = read_acl(in_);
      return datatree::SetAcl{path, std::move(acl), read_version()};
    }
    require_parent(path);
    return datatree::Delete{path, read_version()};
  }

  datatree::Set read_set(std::string_view path) {
    const std::optional<std::string_view> data = in_.read_buffer();
    return {.path = path, .data = data.value_or(""), .version = read_version(), .null_data = !data};
  }

  datatree::Create read_create(OpCode op) {
    datatree::Create create{.path = in_.read_string()};
    const std::optional<std::string_view> data = in_.read_buffer();
    create.data = data.value_or("");
    create.null_data = !data;
    create.acl = read_acl(in_);

    using enum CreateMode;
    const CreateMode mode{in_.read_int()};
    create.sequential =
        mode == sequential || mode == ephemeral_sequential || mode == ttl_sequential;
    if (mode == ephemeral || mode == ephemeral_sequential) create.lifetime.session = session_;
    create.lifetime.container = mode == container;
    if (op == OpCode::create_ttl) create.lifetime.ttl = Duration(in_.read_long());
    if (!is_valid(op, mode, create.lifetime.ttl)) fail(Code::bad_arguments);
    require_parent(create.path);
    return create;
  }

  static bool is_valid(OpCode op, CreateMode mode, std::optional<Duration> ttl) {
    if (op == OpCode::create_container) return mode == CreateMode::container;
    if (!ttl) return mode >= CreateMode::persistent && mode <= CreateMode::container;
    return (mode == CreateMode::ttl || mode == CreateMode::ttl_sequential) &&
           *ttl > Duration::zero() && *ttl <= datatree::limits::longest_delay;
  }

  /// To ZooKeeper, "a/b" is a child of a node that does not exist.
  void require_parent(std::string_view path) {
    constexpr auto absent = std::string_view::npos;
    if (!path.starts_with('/') && path.find('/') != absent && path.find('\0') == absent) {
      fail(Code::no_node);
    }
  }

  std::optional<datatree::Version> read_version() {
    const std::int32_t version = in_.read_int();
    if (version == -1) return std::nullopt;
    return datatree::Version{version};
  }

  void fail(Code code) {
    if (!form_.refusal) form_.refusal = Refusal{static_cast<std::uint32_t>(form_.ops.size()), code};
  }

  jute::Reader in_;
  const datatree::SessionHandle& session_;
  WriteForm& form_;
  datatree::Request& request_;
};

void write_result(jute::Writer out, OpCode op, const datatree::NodeCopy& node) {
  if (is_create(op)) out.write_string(node.path);
  if (op == OpCode::set_data || op == OpCode::set_acl || (is_create(op) && op != OpCode::create)) {
    write_stat(out, node.stat);
  }
}

Refusal failure_of(const WriteForm& form, const datatree::Error& error) {
  const std::uint32_t index = error.index.value_or(0);
  if (form.refusal && form.refusal->index == index) return *form.refusal;
  return {index, *code_of(error.code)};
}

void write_results(jute::Writer out, const WriteForm& form, const datatree::Outcome& outcome) {
  for (std::size_t index = 0; index < form.ops.size(); ++index) {
    const OpCode op = form.ops[index];
    write_part(out, is_create(op) && op != OpCode::create ? OpCode::create2 : op);
    write_result(out, op, outcome.results[index].node);
  }
}

void write_failures(jute::Writer out, std::size_t count, Refusal failure) {
  for (std::size_t index = 0; index < count; ++index) {
    const Code bystander = index < failure.index ? Code::ok : Code::not_attempted;
    write_failed_part(out, index == failure.index ? failure.code : bystander);
  }
}

}  // namespace

bool is_write(OpCode op) {
  return op == OpCode::set_data || is_create(op) || op == OpCode::remove || op == OpCode::multi ||
         op == OpCode::set_acl || op == OpCode::close_session;
}

WriteForm translate_write(OpCode op, std::string_view body, const datatree::SessionHandle& session,
                          datatree::Request& request) {
  WriteForm form;
  try {
    Translator translator(body, session, form, request);
    if (op == OpCode::multi) {
      translator.add_parts();
    } else {
      translator.add(op);
    }
  } catch (const jute::DecodeError&) {
    form.multi = false;
    form.refusal = Refusal{0, Code::malformed};
  }
  if (form.refusal) refuse(*form.refusal, form, request);
  return form;
}

void refuse(Refusal refusal, WriteForm& form, datatree::Request& request) {
  form.refusal = refusal;
  request.ops.resize(refusal.index);
  request.ops.emplace_back(datatree::Check{impossible_path});
}

std::optional<Code> code_of(datatree::ErrorCode error) {
  using enum datatree::ErrorCode;
  switch (error) {
    case bad_request:
    case bad_path:
    case too_large:
      return Code::bad_arguments;
    case no_auth:
      return Code::no_auth;
    case no_node:
      return Code::no_node;
    case node_exists:
      return Code::node_exists;
    case not_empty:
      return Code::not_empty;
    case bad_version:
      return Code::bad_version;
    case ephemeral_parent:
      return Code::ephemeral_parent;
    case invalid_acl:
      return Code::invalid_acl;
    case no_space:
      return Code::quota_exceeded;
    default:
      return std::nullopt;
  }
}

void answer_write(Reply reply, const WriteForm& form, const datatree::Outcome& outcome) {
  if (!form.multi) {
    if (outcome.error) return reply.finish(failure_of(form, *outcome.error).code);
    write_result(reply.body(), form.ops.front(), outcome.results.front().node);
    return reply.finish();
  }
  if (outcome.error) {
    write_failures(reply.body(), form.ops.size(), failure_of(form, *outcome.error));
  } else {
    write_results(reply.body(), form, outcome);
  }
  write_last_part(reply.body());
  reply.finish();
}

}  // namespace zabd::zookeeper
