# Member 1 of an ensemble on three hosts. On the other two, only `id` differs.

id: 1
data_dir: /var/lib/zabd

# Beside this file. Make it once, and copy it to the other hosts:
#   (umask 077; openssl rand -hex 32 > secret)
secret_file: secret

members:
  - {id: 1, address: "zab1.example.org:2888"}
  - {id: 2, address: "zab2.example.org:2888"}
  - {id: 3, address: "zab3.example.org:2888"}

# Clients are served on loopback only. To serve the network (`zabctl init` writes all of this):
# listen: {http: "0.0.0.0:2180", zookeeper: "0.0.0.0:2181"}
# tls: {certificate: member.crt, key: member.key, client_ca: ca.crt}
# require_authentication: true
# users_file: users
