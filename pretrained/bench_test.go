package pretrained_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/pretrained"
)

func BenchmarkModel(b *testing.B) {
	chats, err := dataset.Read("../examples/labelled-chats.jsonl", dataset.Options{})
	require.NoError(b, err)
	m, err := pretrained.Open(b.Context())
	require.NoError(b, err)
	defer m.Close()
	var turns []erc.Utterance
	for _, c := range chats {
		turns = append(turns, c.Utterances...)
	}
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			m, err := pretrained.Open(b.Context())
			require.NoError(b, err)
			require.NoError(b, m.Close())
		}
	})
	b.Run("one message", func(b *testing.B) {
		session := erc.NewSession(m)
		for i := 0; b.Loop(); i++ {
			if _, err := session.Add(b.Context(), turns[i%len(turns)]); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("1000 messages", func(b *testing.B) {
		for c := (erc.Conversation{Utterances: slices.Repeat(turns, 1000)[:1000]}); b.Loop(); {
			_, err := m.Classify(b.Context(), c)
			require.NoError(b, err)
		}
	})
}
