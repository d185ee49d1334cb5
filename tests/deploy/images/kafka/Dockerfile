# Stands in for the official `apache/kafka` image where that cannot be pulled. The context has its jars in libs/.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends default-jre-headless
COPY libs /opt/kafka/libs
COPY start /usr/local/bin/
USER nobody
CMD ["start"]
