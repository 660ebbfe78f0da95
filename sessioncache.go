package erc

import (
	"context"
	"slices"
	"sync"
)

// A sessionCache saves a wrapped [Model] from reading a session's earlier turns again.
//
// A [Session] on a wrapper passes the earlier turns to Classify with each new one. It also
// puts this cache in the context, where the model behind the wrapper finds it. If the model
// is given the turns that it saw last time and one more, it steps once. If it is given
// anything else, it classifies as usual, so the cache never changes the new turn's answer.
type sessionCache struct {
	mu     sync.Mutex
	latest map[*Model]cachedCall
}

// A cachedCall is a conversation as a model last saw it.
type cachedCall struct {
	turns       []Utterance
	predictions []Prediction
	state       State // after the turns; nil until a step has needed it
}

type sessionCacheKey struct{}

func withSessionCache(ctx context.Context, cache *sessionCache) context.Context {
	return context.WithValue(ctx, sessionCacheKey{}, cache)
}

// sessionCacheIn returns nil if the call does not come from a Session.
func sessionCacheIn(ctx context.Context) *sessionCache {
	cache, _ := ctx.Value(sessionCacheKey{}).(*sessionCache)
	return cache
}

// classify is m.Classify for a call that comes from the cache's session.
func (s *sessionCache) classify(ctx context.Context, m *Model, c Conversation) ([]Prediction, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	before := s.get(m)
	var call cachedCall
	var err error
	if before.leadsTo(c.Utterances, m.Window()) {
		call, err = before.step(ctx, m, c.Utterances)
	} else {
		call.predictions, err = classifyOne(ctx, m.classifier, c)
	}
	if err != nil {
		return nil, err
	}

	// The wrapper may change what it passed and what it gets back, so the cache keeps copies.
	call.turns = slices.Clone(c.Utterances)
	s.put(m, call)
	predictions := make([]Prediction, len(call.predictions))
	for i, p := range call.predictions {
		predictions[i] = p.clone()
	}
	return predictions, nil
}

func (s *sessionCache) get(m *Model) cachedCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest[m]
}

func (s *sessionCache) put(m *Model, call cachedCall) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest == nil {
		s.latest = map[*Model]cachedCall{}
	}
	s.latest[m] = call
}

// leadsTo reports whether turns are the cached ones and one more. Turns that have left the
// window may be missing from the start.
func (c cachedCall) leadsTo(turns []Utterance, window int) bool {
	if len(turns) == 0 {
		return false
	}
	earlier := turns[:len(turns)-1]
	cached := c.turns
	if len(earlier) >= window {
		cached = last(cached, len(earlier))
	}
	return slices.Equal(cached, earlier)
}

// step labels the last of the turns, and takes the other predictions from the cache.
func (c cachedCall) step(ctx context.Context, m *Model, turns []Utterance) (cachedCall, error) {
	state := c.state
	if state == nil && len(c.turns) > 0 {
		resumed, err := m.Resume(ctx, c.turns)
		if err != nil {
			return cachedCall{}, err
		}
		state = resumed
	}
	prediction, next, err := m.Step(ctx, state, turns[len(turns)-1])
	if err != nil {
		return cachedCall{}, err
	}
	earlier := last(c.predictions, len(turns)-1)
	return cachedCall{predictions: append(slices.Clip(earlier), prediction), state: next}, nil
}
