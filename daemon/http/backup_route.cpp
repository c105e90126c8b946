#include "daemon/http/routes.hpp"

namespace zabd::http {

void get_backup(Call& call) {
  call.send();
}

}  // namespace zabd::http
