FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /activator ./cmd/activator

# This base has the root certificates that verify the server, and no shell.
FROM gcr.io/distroless/static-debian13:nonroot
COPY --from=build /activator /activator
ENTRYPOINT ["/activator"]
CMD ["run"]
