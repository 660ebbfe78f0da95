package server

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/erc/erc"
)

// requestBody is the JSON that a caller sends.
type requestBody struct {
	Utterances []struct {
		Speaker string
		Text    *string // nil if the key is missing
		ID      json.RawMessage
	}
	LastOnly bool `json:"last_only"`
}

const exampleBody = `{"utterances": [{"speaker": "Ana", "text": "Hello"}]}`

// A request holds the turns that the model must read. With lastOnly, those are only the
// last turn and the ones that can change its label.
type request struct {
	utterances []erc.Utterance
	ids        []json.RawMessage // one for each utterance, echoed as the caller wrote it
	lastOnly   bool
}

// size estimates the model's work on the request, in bytes of text.
func (r request) size() int {
	const bytesPerTurn = 16 // even an empty turn costs as much as a few words
	size := 0
	for _, u := range r.utterances {
		size += bytesPerTurn + len(u.Speaker) + len(u.Text)
	}
	return size
}

func (s *Server) readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, s.limits.BodyBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, statusErrorf(http.StatusRequestEntityTooLarge, "the body is over %d bytes", s.limits.BodyBytes)
	}
	if err != nil || !utf8.Valid(body) {
		return nil, statusErrorf(http.StatusBadRequest, "the body is cut short, or is not UTF-8")
	}
	return body, nil
}

// parse decodes and checks a request's body, and keeps only the turns that the model must read. It
// writes its own error messages, because those of package json can quote the body.
func (s *Server) parse(body []byte) (request, error) {
	var sent requestBody
	err := json.Unmarshal(body, &sent)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return request{}, statusErrorf(http.StatusBadRequest, "bad JSON at byte %d", syntax.Offset)
	}
	if err != nil || len(sent.Utterances) == 0 {
		return request{}, statusErrorf(http.StatusBadRequest, "the body must be like %s, with at least one turn", exampleBody)
	}
	for i, u := range sent.Utterances {
		if u.Text == nil {
			return request{}, statusErrorf(http.StatusBadRequest, `turn %d has no "text"`, i+1)
		}
	}

	needed := sent.Utterances
	if sent.LastOnly {
		last := len(needed) - 1
		needed = needed[max(0, last-s.model.Window()):]
	}
	if len(needed) > s.limits.Turns {
		return request{}, statusErrorf(http.StatusRequestEntityTooLarge,
			"%d turns, where the limit is %d; split them, or set last_only", len(needed), s.limits.Turns)
	}

	req := request{
		utterances: make([]erc.Utterance, len(needed)),
		ids:        make([]json.RawMessage, len(needed)),
		lastOnly:   sent.LastOnly,
	}
	for i, u := range needed {
		req.utterances[i] = erc.Utterance{Speaker: u.Speaker, Text: *u.Text}
		req.ids[i] = u.ID
	}
	return req, nil
}
