FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH=amd64
ARG VERSION=0.0.0-dev
RUN go run ./cmd/release --version "$VERSION" --targets "linux/$TARGETARCH" --out /dist \
	&& mkdir /image \
	&& dpkg-deb --fsys-tarfile /dist/*.deb | tar -x -C /image ./usr \
	&& install -D -m 0644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
	&& install -d -m 1777 /image/tmp \
	&& mkdir /empty

FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /empty /data
USER 65532:65532
ENV INSEAM_DATA=/data INSEAM_MODELS=/data/cache/models INSEAM_LISTEN=0.0.0.0:7411 HOME=/tmp
VOLUME /data
EXPOSE 7411
ENTRYPOINT ["/usr/bin/inseam"]
CMD ["serve"]
