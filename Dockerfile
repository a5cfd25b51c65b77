# An image of the command line. It has not been built, for want of a Docker engine.
#   ./dev package && docker build -t millrace .
#   ./dev package small && docker build -t millrace-small --build-arg ARCHIVE=millrace-0.3.0-small .
FROM eclipse-temurin:25-jdk
ARG ARCHIVE=millrace-0.3.0
RUN apt-get update \
  && (apt-get install -y --no-install-recommends libturbojpeg0 || apt-get install -y --no-install-recommends libturbojpeg) \
  && rm -rf /var/lib/apt/lists/*
ADD dist/$ARCHIVE.tar.gz /opt/
# The first run makes the start cache.
RUN ln -s "/opt/$ARCHIVE/bin/millrace" /usr/local/bin/millrace && millrace --version
RUN useradd --create-home --uid 10001 millrace
USER 10001
WORKDIR /home/millrace
ENTRYPOINT ["millrace"]
