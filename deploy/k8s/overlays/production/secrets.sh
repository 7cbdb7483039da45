#!/bin/sh
# Writes secrets.env, keeping existing values, and names those that you must add.
set -eu
cd "$(dirname "$0")"
../../../secrets.sh secrets.env INFERENCE_TOKEN ADMIN_KEY MONITOR_KEY GRAFANA_PASSWORD
for name in DATABASE_URL BROKER_URL AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY; do
    grep -q "^$name=." secrets.env || echo "Add $name=... to $PWD/secrets.env"
done
