# The binary alone, run by a user other than root. docs/install.md says how to use it.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /image/usr/bin/warren ./cmd/warren \
 && install -D -m 0644 cmd/warren/packaging/container.conf /image/etc/warren/00-container.conf \
 && install -D -m 0644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
 && install -d -m 1777 /image/tmp \
 && install -d -m 0700 /state/warren

FROM scratch
COPY --from=build /image/ /
# A new volume takes its owner from this directory.
COPY --from=build --chown=65532:65532 /state/ /var/lib/
USER 65532:65532
VOLUME /var/lib/warren
EXPOSE 5672 15672
# Not in CMD, where a flag given to `docker run` would replace them and move the data out of the volume.
ENTRYPOINT ["/usr/bin/warren", "serve", "--config", "/etc/warren", "--data", "/var/lib/warren"]
