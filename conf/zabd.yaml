# Every key, with its default: one durable member on loopback. See docs/configuration.md.
# Check a file with `zabd --config FILE --check`. Relative paths start from this file's directory.

# Which member this is. Required with `join`, or once `members` lists others.
id: 1

# Where this member keeps its log and checkpoints. It is created if missing.
# One in /etc/zabd stands for the same in /var/lib/zabd.
data_dir: zabd-data

# The replication protocol, zab or raft: the same on every member, and fixed once there is data.
protocol: zab

# The key of the links between members: required with `join` or more than one, and the same on all.
# Make one with: (umask 077; openssl rand -hex 32 > secret)
# secret_file: secret

# Also accepted from the other members, while the secret is rotated; see docs/security.md.
# other_secret_file: secret.old

# The token that passes every ACL. By default each member makes its own, as admin.token in data_dir.
# To use one on all members: (umask 077; openssl rand -hex 32 > admin.token)
# admin_token_file: admin.token

listen:
  # For clients. Quote an IPv6 address, as "[::1]:2180".
  http: 127.0.0.1:2180
  # For ZooKeeper clients.
  zookeeper: 127.0.0.1:2181
  # For the other members. The default is this member's address in the ensemble.
  # peer: 0.0.0.0:2888

# The ensemble as it forms, this member included; see ensemble.yaml. None means a member on its own.
# members:
#   - {id: 1, address: "zab1.example.org:2888", role: voter}

# In place of `members`: any member of a running ensemble, to join it; see joiner.yaml.
# join: zab1.example.org:2888

# With this, both client ports speak only TLS. `zabctl init` makes the files.
# tls:
#   certificate: member.crt
#   key: member.key
#   client_ca: ca.crt    # Optional: a certificate from this authority authenticates a client.

# Serve only clients with a listed user's password, a certificate or the admin token.
require_authentication: false

# Lines of USER:HASH, where HASH is from: printf %s USER:PASSWORD | openssl sha1 -binary | base64
# users_file: users

# Without authentication, whoever can reach a client address can read and write all that no ACL
# protects. Any but loopback then needs this to be true.
allow_anonymous: false

# Further names by which HTTP clients may call this member, such as a load balancer's.
allowed_hosts: []

# trace, debug, info, warn or error.
log_level: info

# text or json.
log_format: text

# How long a member may be silent before the others give up on it.
peer_timeout: 500ms

# How long a request may wait for a leader or a quorum.
request_timeout: 5s

# Log to keep behind the checkpoint. A member that has missed more is sent a snapshot.
retained_log: 128MiB

# The memory that this member may use. The default is all that its machine, its cgroup and its
# resource limits allow, so set it where the member shares those with other programs.
# max_memory: 8GiB

# The memory for data, beyond which writes that add more are refused. By default, max_memory / 4.
# max_data: 2GiB
