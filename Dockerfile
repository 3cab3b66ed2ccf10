FROM python:3.12-slim

WORKDIR /src
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt '.[mcp,postgres]' \
    && useradd --uid 10001 --create-home countersign \
    && install --directory --owner countersign --mode 0700 /data

USER countersign
WORKDIR /data
ENV COUNTERSIGN_HOME=/data
VOLUME /data
EXPOSE 8765
ENTRYPOINT ["countersign"]
CMD ["serve", "--host", "0.0.0.0"]
