# A FalkorDB for Afterwit teams: TLS only, a password, and every write on disk before it is
# acknowledged. Put the certificate and key in ./tls, then:
#
#   AFTERWIT_SERVER_PASSWORD=... docker compose up -d
#
# docs/server.md has the details.
name: afterwit

services:
  falkordb:
    image: falkordb/falkordb-server:${FALKORDB_VERSION:-v4.22.1}
    restart: unless-stopped
    ports:
      - "${AFTERWIT_SERVER_PORT:-6379}:6379"
    environment:
      REDIS_ARGS: >-
        --requirepass ${AFTERWIT_SERVER_PASSWORD:?set a long password of letters and digits}
        --appendonly yes
        --appendfsync always
        --maxmemory-policy noeviction
        --slowlog-log-slower-than -1
        --port 0
        --tls-port 6379
        --tls-cert-file /tls/server.crt
        --tls-key-file /tls/server.key
        --tls-auth-clients no
      # CMD_INFO would keep the text of recent queries, purged records included.
      FALKORDB_ARGS: CMD_INFO no
      REDISCLI_AUTH: ${AFTERWIT_SERVER_PASSWORD}
    volumes:
      - data:/var/lib/falkordb/data
      - ./tls:/tls:ro
    healthcheck:
      test: ["CMD-SHELL", "redis-cli --tls --insecure ping | grep -q PONG"]
      interval: 30s
      timeout: 5s
    stop_grace_period: 1m

volumes:
  data:
