//go:build libtorch

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/erc/erc"
)

// An outcome is a call's HTTP status, or why it has none.
type outcome string

const (
	answered     outcome = "200"
	overloaded   outcome = "503"
	notListening outcome = "not listening"
	lost         outcome = "LOST"
)

// A server is a process that answers /v1/classify.
type server struct {
	command *exec.Cmd
	url     string
	client  *http.Client
}

// startServer runs a program with a free address as its last argument, and waits until it answers.
func startServer(ctx context.Context, program string, args ...string) (*server, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	s := &server{
		command: exec.CommandContext(ctx, program, slices.Concat(args, []string{address})...),
		url:     "http://" + address + "/v1/classify",
		client:  &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}},
	}
	s.command.Stderr = os.Stderr
	if err := s.command.Start(); err != nil {
		return nil, err
	}
	hello := erc.Conversation{Utterances: []erc.Utterance{{Text: "Hello"}}}
	deadline := time.Now().Add(time.Minute)
	for time.Now().Before(deadline) {
		if s.call(hello) == answered {
			return s, nil
		}
		time.Sleep(5 * time.Millisecond)
	}
	kill(s.command)
	return nil, errors.New("the server did not start")
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return listener.Addr().String(), nil
}

func (s *server) call(c erc.Conversation) outcome {
	status, err := s.post(c)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return notListening
	}
	if err != nil {
		return lost
	}
	return outcome(fmt.Sprint(status))
}

// classify is call for a conversation that must be answered.
func (s *server) classify(c erc.Conversation) error {
	if got := s.call(c); got != answered {
		return fmt.Errorf("the service answered %s", got)
	}
	return nil
}

func (s *server) post(c erc.Conversation) (status int, err error) {
	body, err := json.Marshal(c)
	if err != nil {
		return 0, err
	}
	response, err := s.client.Post(s.url, "application/json", bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return 0, err
	}
	return response.StatusCode, nil
}
