#include <string_view>

#include "daemon/console/files.hpp"
#include "daemon/http/routes.hpp"
#include "daemon/http/text.hpp"

namespace zabd::http {
namespace {

/// The page may load its own files and call this member, and cannot turn text into markup.
constexpr std::string_view console_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

std::string_view console_media_type(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "text/html; charset=utf-8";
}

}  // namespace

void get_console(Call& call) {
  Exchange& exchange = call.exchange();
  Reply& reply = exchange.reply;
  const std::string_view target = exchange.request.target;
  if (call.path == "/" && !target.substr(0, target.find('?')).ends_with('/')) {
    // The page names its files relative to the directory.
    reply.add_header("Location", "/ui/");
    call.set_head(Status::permanent_redirect, "text/plain", call.backend.service.applied());
    return exchange.finish();
  }
  const std::string_view name =
      call.path == "/" ? "index.html" : std::string_view(call.path).substr(1);
  const auto content = console::find_file(name);
  if (!content) {
    throw Failure(Status::not_found, "not_found",
                  fmt::format("the console has no file {}; it starts at /ui/", quote(name)));
  }
  call.set_head(Status::ok, console_media_type(name), call.backend.service.applied());
  reply.add_header("Content-Security-Policy", console_policy);
  reply.add_header("X-Content-Type-Options", "nosniff");
  reply.add_header("X-Frame-Options", "DENY");
  reply.add_header("Referrer-Policy", "same-origin");
  // After an upgrade, old and new modules must not mix.
  reply.add_header("Cache-Control", "no-cache");
  reply.body = *content;
  exchange.finish();
}

}  // namespace zabd::http
