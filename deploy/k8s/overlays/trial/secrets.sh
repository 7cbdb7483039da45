#!/bin/sh
# Writes secrets.env, keeping existing values.
set -eu
cd "$(dirname "$0")"
../../../secrets.sh secrets.env POSTGRES_PASSWORD REDIS_PASSWORD INFERENCE_TOKEN ADMIN_KEY \
    MONITOR_KEY GRAFANA_PASSWORD
. ./secrets.env
[ -n "${DATABASE_URL:-}" ] || cat >>secrets.env <<END
DATABASE_URL=postgresql+psycopg://priora:$POSTGRES_PASSWORD@postgres:5432/priora
BROKER_URL=redis://:$REDIS_PASSWORD@redis:6379/0
END
