# One image for the three services and the command line. See docs/deployment.md.
FROM python:3.14-slim-trixie AS base

# numba keys its cache by CPU model and features. A generic target keeps nodes that differ from
# the build machine from recompiling the kernels.
ENV PATH=/opt/priora/venv/bin:$PATH \
    KERNELS=/opt/priora/kernels \
    NUMBA_CPU_NAME=generic \
    OMP_NUM_THREADS=1 \
    OPENBLAS_NUM_THREADS=1 \
    PYTHONUNBUFFERED=1


FROM base AS build

ARG EXTRAS=production
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY shared shared
COPY services services
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/priora/venv \
    && /opt/priora/venv/bin/pip install --constraint constraints.txt ".[$EXTRAS]"
# The cache is also keyed by each module's path, which is the same here as in the last stage.
RUN NUMBA_CACHE_DIR="$KERNELS" python -m priora_trainer.worker.warm \
    && chmod -R a+rX "$KERNELS"


FROM base AS runtime

# LightGBM, in the `boosters` extra, needs an OpenMP runtime.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -r /var/lib/apt/lists \
    && useradd --uid 10001 --user-group --no-log-init --home-dir /tmp priora \
    && install --directory --owner priora --group priora --mode 700 /var/lib/priora
COPY --from=build /opt/priora /opt/priora
COPY --chmod=755 deploy/entrypoint.sh /opt/priora/entrypoint.sh

# The home is not in /tmp, so that a service without its stores' URLs fails on a read-only root,
# rather than keep patients' data in a store that ends with the container.
ENV NUMBA_CACHE_DIR=/tmp/kernels \
    PRIORA_HOME=/var/lib/priora \
    PRIORA_HOST=0.0.0.0 \
    PRIORA_PORT=8000
USER 10001:10001
EXPOSE 8000
ENTRYPOINT ["/opt/priora/entrypoint.sh"]
CMD ["python", "-m", "priora_api"]
