#include "daemon/config_source.hpp"

#include "daemon/config/data_dir.hpp"

namespace zabd {

config::Config ConfigSource::load() const {
  config::Config config;
  if (file) config = secrets_dir ? config::load(*file, *secrets_dir / "") : config::load(*file);
  config.data_dir = config::locate_data(config.data_dir);
  return config;
}

}  // namespace zabd
