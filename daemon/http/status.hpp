#pragma once

#include <cstdint>

namespace zabd::http {

enum class Status : std::uint16_t {
  ok = 200,
  created = 201,
  permanent_redirect = 308,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  conflict = 409,
  gone = 410,
  too_large = 413,
  unprocessable = 422,
  too_many_requests = 429,
  unavailable = 503,
  gateway_timeout = 504,
  insufficient_storage = 507,
};

}  // namespace zabd::http
