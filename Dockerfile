# The service, as one static binary with the embedded model. docs/service.md says how to run it.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /erc ./cmd/erc

FROM scratch
COPY --from=build /erc /erc
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/erc", "serve", "--addr", ":8080"]
