FROM debian:bookworm-slim

# Sandboxes see this image's /usr, so add here the toolchains that your repositories need.
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        bubblewrap build-essential ca-certificates git npm python3-dev python3-venv tini \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md app.yml /src/
COPY bot /src/bot
COPY handlers /src/handlers
COPY prompts /src/prompts
RUN python3 -m venv /opt/mab \
    && /opt/mab/bin/pip install --no-cache-dir "/src[scale]" \
    && ln -s /opt/mab/bin/mab /usr/local/bin/mab \
    && useradd --uid 1000 --create-home mab \
    && install -d -o mab -g mab -m 700 /data

USER mab
ENV MAB_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["tini", "--", "mab"]
CMD ["serve", "--host", "0.0.0.0"]
