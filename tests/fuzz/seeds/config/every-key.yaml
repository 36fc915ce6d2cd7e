listen: [127.0.0.1:7471, "unix:/var/lib/lodd/extra.sock"]
http: 127.0.0.1:7472
allowed_origins: ["https://app.example"]
allowed_hosts: [lod.example]
scenes:
  city: /usr/share/lodd/city.yaml
state_dir: /var/lib/lodd
tokens:
  - name: players
    role: viewer
    credential: players.token
    scenes: [city, "level-*"]
  - {name: operator, role: admin, file: operator.token}
tls:
  certificate: lodd.crt
  key_credential: lodd.key
tls_proxy: true
limits:
  roots: 20000000
  named_heuristics: 20000000
  overrides: 1000000
  path_size: 4 KiB
  depth: 1024
  items: 4096
  thresholds: 1024
  heuristics_per_root: 64
  data_size: 4 KiB
  step_work: 300000000
  connections: 32768
  scenes: 4096
  views: 131072
  views_per_connection: 16384
  views_per_token: 65536
  memory: 12 GiB
  view_memory_per_connection: 2.5 GiB
  view_memory_per_token: 6 GiB
  message_size: 16 MiB
  unsent_size: 4 MiB
  hello_size: 4 KiB
  hello_ms: 0.5 s
  resume_ms: 30 s
  after_ms: 10 s
threads: 0
plugins: [/usr/local/lib/lodd/weighted_distance.so]
log_level: info
