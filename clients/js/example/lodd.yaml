# A daemon for the example, which `npm run example` serves from another origin.
http: 127.0.0.1:7462
allowed_origins: ["http://127.0.0.1:7463", "http://localhost:7463"]
in_memory: true
