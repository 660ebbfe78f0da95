package main

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/pretrained"
)

func TestRoomsHaveTheirOwnHistory(t *testing.T) {
	model, err := pretrained.Open(t.Context())
	require.NoError(t, err)
	defer model.Close()
	handler := service(model).ServeHTTP
	say := func(room string) string {
		return assert.HTTPBody(handler, http.MethodPost, "/rooms/"+room, url.Values{"text": {"I love it!"}})
	}
	first := say("a")
	assert.Contains(t, first, `"label":"joy"`)
	assert.Equal(t, first, say("b"))
	assert.NotEqual(t, first, say("a"))
	assert.HTTPSuccess(t, handler, http.MethodDelete, "/rooms/a", nil)
	assert.Equal(t, first, say("a"))
}
