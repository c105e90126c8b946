#include "daemon/http/routes.hpp"

namespace zabd::http {

void get_console(Call& call) {
  call.send();
}

}  // namespace zabd::http
