# The configuration of lodd; see lodd.yaml(5). Every key is optional, and this file sets none.
# Relative paths start from this file's folder.
#
# Check it with `lodd --config FILE --check`, then apply it with `systemctl reload lodd` or SIGHUP.
# Listeners, storage, threads and plug-ins wait for a restart.

# Where to serve clients, and where to serve HTTP: WebSocket, the live map, /healthz and /metrics.
# With no listener named anywhere, lodd takes 127.0.0.1:7461 and 127.0.0.1:7462. Under systemd the
# units lodd.socket and lodd-http.socket hold those two, and addresses given here add to them.
#listen: [127.0.0.1:7471, "unix:/var/lib/lodd/extra.sock"]
#http: 127.0.0.1:7472

# Other web pages that may use the WebSocket, and further names of a loopback HTTP listener.
#allowed_origins: ["https://app.example"]
#allowed_hosts: [lod.example]

# Scenes from files. A reload follows the files, and clients cannot edit these scenes.
#scenes:
#  city: /usr/share/lodd/city.yaml

# Scenes that clients register are stored in systemd's state directory, or else in
# $XDG_STATE_HOME/lodd. Name another folder, or store nothing.
#state_dir: /var/lib/lodd
#in_memory: true

# Or share them with other daemons, through PostgreSQL. The password is in a credential of the unit,
# or in libpq's password file. After that much silence, the database or a daemon counts as gone.
#database: postgresql://lodd@db.example.org/lodd?sslmode=verify-full
#database_password_credential: database
#database_timeout_ms: 5s

# Without tokens, the service lets root and the group lodd in by /run/lodd.sock, and asks all other
# clients for admin.token. With tokens, every client needs one of these instead, on any socket.
# A listener beyond loopback needs tokens and TLS.
# A secret is in a file, or in a credential of the unit. Make one with `openssl rand -hex 32`.
#tokens:
#  - name: players
#    role: viewer  # or publisher, or admin
#    credential: players.token
#    scenes: [city, "level-*"]  # every scene, if left out
#  - {name: admin, role: admin, file: admin.token}
#tls:
#  certificate: lodd.crt  # or certificate_credential
#  key_credential: lodd.key  # or key

# Say so if a proxy in front does the TLS instead.
#tls_proxy: true

# Each limit, with its default. `memory` is 3/4 of the machine's (here, of 16 GiB) or of the cgroup's
# limit, and the two limits on view memory are 1/4 and 1/2 of `memory`.
#limits:
#  roots: 20000000                    # Roots in a scene
#  named_heuristics: 20000000         # Named heuristics in a scene, and likewise assets
#  overrides: 1000000                 # Overrides in a scene, and in a view
#  path_size: 4 KiB                   # Length of a path, or of a name in a scene
#  depth: 1024                        # Components of a path, and so how deep roots nest
#  items: 4096                        # Items of a root
#  thresholds: 1024                   # Thresholds of a heuristic
#  heuristics_per_root: 64            # Heuristics that a root lists
#  data_size: 4 KiB                   # Size of a root's data
#  step_work: 300000000               # Work in one step of a view
#  connections: 32768                 # Connections at once
#  scenes: 4096                       # Scenes, staged ones included
#  views: 131072                      # Views and watches, and views that wait to be resumed
#  views_per_connection: 16384        # Views and watches of one connection
#  views_per_token: 65536             # Views and watches of one token
#  memory: 12 GiB                     # Memory in scenes, views, messages and work under way
#  view_memory_per_connection: 3 GiB  # Memory in one connection's views
#  view_memory_per_token: 6 GiB       # Memory in one token's views
#  message_size: 16 MiB               # Size of a message
#  unsent_size: 4 MiB                 # Bytes that may wait for a client before it is no longer read
#  hello_size: 4 KiB                  # With tokens: bytes that may come before hello
#  hello_ms: 5 s                      # With tokens: time to say hello
#  resume_ms: 30 s                    # Time that a view outlives its connection
#  after_ms: 10 s                     # Time that a camera waits for a revision

# Threads that evaluate views. 0 follows the machine.
#threads: 0

# Shared objects that define custom heuristic types. They run with the daemon's rights.
#plugins: [/usr/local/lib/lodd/weighted_distance.so]

# error, warning, info or debug.
#log_level: info
