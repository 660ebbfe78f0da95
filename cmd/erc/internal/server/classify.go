package server

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/erc/erc"
)

type request struct {
	Utterances []struct {
		Speaker string
		Text    *string
		ID      json.RawMessage
	}
	LastOnly bool `json:"last_only"`
}

type answer struct {
	Model       string       `json:"model"`
	Predictions []prediction `json:"predictions"`
}

type prediction struct {
	ID         json.RawMessage    `json:"id,omitempty"`
	Label      string             `json:"label"`
	Confidence float64            `json:"confidence"`
	Scores     map[string]float64 `json:"scores"`
}

func (s *Server) classify(w http.ResponseWriter, r *http.Request) {
	in, c, ok := s.read(w, r)
	if !ok {
		return
	}
	select {
	case s.places <- struct{}{}:
		defer func() { <-s.places }()
	default:
		refuse(w, http.StatusServiceUnavailable, "the server has %d requests in hand; try again shortly", s.limits.Requests)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), s.limits.Timeout)
	defer cancel()
	predictions, err := s.predict(ctx, c, in.LastOnly)
	switch {
	case errors.Is(err, erc.ErrTooLarge):
		refuse(w, http.StatusRequestEntityTooLarge, "%v", err)
	case err != nil && ctx.Err() != nil:
		refuse(w, http.StatusServiceUnavailable, "no answer within %v; send fewer turns, or try again", s.limits.Timeout)
	case err != nil:
		refuse(w, http.StatusInternalServerError, "%v", err)
	default:
		s.meters.utterances.Add(float64(len(c.Utterances)))
		out := answer{s.model.Digest(), make([]prediction, len(predictions))}
		for i, p := range predictions {
			out.Predictions[i] = prediction{in.Utterances[len(in.Utterances)-len(predictions)+i].ID, p.Label, p.Confidence, p.Probabilities()}
		}
		reply(w, http.StatusOK, out)
	}
}

func (s *Server) predict(ctx context.Context, c erc.Conversation, lastOnly bool) ([]erc.Prediction, error) {
	if !lastOnly {
		return s.model.Classify(ctx, c)
	}
	last := len(c.Utterances) - 1
	p, err := erc.NewSession(s.model, c.Utterances[:last]...).Add(ctx, c.Utterances[last])
	return []erc.Prediction{p}, err
}

// read returns the turns that matter, or refuses the request.
func (s *Server) read(w http.ResponseWriter, r *http.Request) (in request, c erc.Conversation, ok bool) {
	bad := func(status int, format string, args ...any) (request, erc.Conversation, bool) {
		refuse(w, status, format, args...)
		return in, c, false
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, s.limits.BodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return bad(http.StatusRequestEntityTooLarge, "the body is over %d bytes", s.limits.BodyBytes)
	} else if err != nil || !utf8.Valid(body) {
		return bad(http.StatusBadRequest, "the body is cut short, or is not UTF-8")
	}
	const shape = `{"utterances": [{"speaker": "Ana", "text": "Hello"}]}`
	err = json.Unmarshal(body, &in)
	if syntax, broken := errors.AsType[*json.SyntaxError](err); broken {
		return bad(http.StatusBadRequest, "bad JSON at byte %d", syntax.Offset)
	} else if err != nil || len(in.Utterances) == 0 {
		return bad(http.StatusBadRequest, "the body must be like %s, with at least one turn", shape)
	}
	for i, u := range in.Utterances {
		if u.Text == nil {
			return bad(http.StatusBadRequest, `turn %d has no "text"`, i+1)
		}
		if !in.LastOnly || len(in.Utterances)-1-i <= s.model.Window() {
			c.Utterances = append(c.Utterances, erc.Utterance{Speaker: u.Speaker, Text: *u.Text})
		}
	}
	if len(c.Utterances) > s.limits.Turns {
		return bad(http.StatusRequestEntityTooLarge, "%d turns, where the limit is %d; split them, or set last_only", len(c.Utterances), s.limits.Turns)
	}
	return in, c, true
}
