package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/erc/erc"
)

// responseBody is the JSON of a successful answer.
type responseBody struct {
	Model       string       `json:"model"`
	Predictions []prediction `json:"predictions"`
}

type prediction struct {
	ID          json.RawMessage    `json:"id,omitempty"`
	Label       string             `json:"label"`
	Confidence  float64            `json:"confidence"`
	Scores      map[string]float64 `json:"scores"`
	Independent map[string]float64 `json:"independent,omitempty"` // only from a multi-label model
}

var errBusy = statusErrorf(http.StatusServiceUnavailable, "the server is busy with other large requests; try again shortly")

// handleClassify serves POST /v1/classify, or answers 503 if too many requests are in flight. It
// checks that before reading the body, so that a refused request costs no memory.
func (s *Server) handleClassify(w http.ResponseWriter, r *http.Request) {
	select {
	case s.inFlight <- struct{}{}:
		defer func() { <-s.inFlight }()
	default:
		writeError(w, statusErrorf(http.StatusServiceUnavailable, "the server has %d requests in hand; try again shortly", s.limits.Requests))
		return
	}
	body, err := s.readBody(w, r)
	if err != nil {
		writeError(w, err)
		return
	}
	response, err := s.classify(r.Context(), body)
	if err != nil {
		writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, response)
}

// classify parses a request's body and labels its turns, within the timeout. A large request waits
// for room in a budget before each of those two stages.
func (s *Server) classify(ctx context.Context, body []byte) (responseBody, error) {
	ctx, cancel := context.WithTimeout(ctx, s.limits.Timeout)
	defer cancel()

	// Waiting may use only half of the time. Otherwise, under steady overload, every request
	// would start just before its deadline and none would finish.
	waitCtx, cancelWait := context.WithTimeout(ctx, s.limits.Timeout/2)
	defer cancelWait()

	doneParsing, err := s.parsing.acquire(waitCtx, len(body))
	if err != nil {
		return responseBody{}, errBusy
	}
	req, err := s.parse(body)
	doneParsing()
	if err != nil {
		return responseBody{}, err
	}

	donePredicting, err := s.predicting.acquire(waitCtx, req.size())
	if err != nil {
		return responseBody{}, errBusy
	}
	defer donePredicting()
	predictions, err := s.predict(ctx, req)
	switch {
	case errors.Is(err, erc.ErrTooLarge):
		return responseBody{}, statusErrorf(http.StatusRequestEntityTooLarge, "%v", err)
	case err != nil && ctx.Err() != nil:
		return responseBody{}, statusErrorf(http.StatusServiceUnavailable, "no answer within %v; send fewer turns, or try again", s.limits.Timeout)
	case err != nil:
		return responseBody{}, err
	}
	s.metrics.utterances.Add(float64(len(req.utterances)))
	return s.newResponse(req, predictions), nil
}

// predict returns a prediction for each of the request's turns, or with lastOnly for the last
// alone.
func (s *Server) predict(ctx context.Context, req request) ([]erc.Prediction, error) {
	if !req.lastOnly {
		return s.model.Classify(ctx, erc.Conversation{Utterances: req.utterances})
	}
	last := len(req.utterances) - 1
	session := erc.NewSession(s.model, req.utterances[:last]...)
	p, err := session.Add(ctx, req.utterances[last])
	if err != nil {
		return nil, err
	}
	return []erc.Prediction{p}, nil
}

// newResponse builds the answer, pairing each prediction with its turn's id. The predictions are
// for all of the request's turns, or for the last alone.
func (s *Server) newResponse(req request, predictions []erc.Prediction) responseBody {
	ids := req.ids[len(req.ids)-len(predictions):]
	response := responseBody{Model: s.model.Digest(), Predictions: make([]prediction, len(predictions))}
	for i, p := range predictions {
		response.Predictions[i] = prediction{
			ID:          ids[i],
			Label:       p.Label,
			Confidence:  p.Confidence,
			Scores:      p.Probabilities(),
			Independent: erc.Prediction{Scores: p.Independent}.Probabilities(),
		}
	}
	return response
}
