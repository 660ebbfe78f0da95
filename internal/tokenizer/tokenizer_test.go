package tokenizer_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/tokenizer"
)

func load(t testing.TB, dir string) *tokenizer.Tokenizer {
	t.Helper()
	bpe, err := tokenizer.Load(os.DirFS(dir))
	require.NoError(t, err)
	return bpe
}

// compare takes ids that Hugging Face's tokenizers gave, in the folder oracle.
func compare(t *testing.T, dir, vectors string) {
	t.Helper()
	bpe := load(t, dir)
	cases := fixture.JSON[[]struct {
		Text string
		IDs  []int32
	}](t, vectors)
	require.NotEmpty(t, cases)
	for _, c := range cases {
		if got := bpe.Encode(c.Text); !slices.Equal(c.IDs, got) {
			assert.Equal(t, c.IDs, got, "%+q", c.Text)
		}
	}
	t.Log(len(cases), "texts")
}

func TestIDsEqualHuggingFaces(t *testing.T) {
	compare(t, fixture.Path("tiny-bart"), fixture.Path("vectors", "tokens.json"))
	for _, kind := range []string{"bert", "distilbert"} { // uncased and cased
		compare(t, fixture.Path("tiny-"+kind), fixture.Path("vectors", "tokens-"+kind+".json"))
	}
}

func TestVocabularyList(t *testing.T) {
	for _, kind := range []string{"bert", "distilbert"} {
		dir := fixture.Copy(t, "tiny-"+kind)
		ids := fixture.JSON[struct {
			Model struct{ Vocab map[string]int }
		}](t, filepath.Join(dir, "tokenizer.json")).Model.Vocab
		list := slices.SortedFunc(maps.Keys(ids), func(a, b string) int { return ids[a] - ids[b] })
		require.NoError(t, os.WriteFile(filepath.Join(dir, "vocab.txt"), []byte(strings.Join(list, "\r\n")), 0o600))
		require.NoError(t, os.Remove(filepath.Join(dir, "tokenizer.json")))
		compare(t, dir, fixture.Path("vectors", "tokens-"+kind+".json"))
	}
}

func TestRealIDsEqualHuggingFaces(t *testing.T) {
	compare(t, fixture.Oracle(t, "base"), fixture.Oracle(t, "tokens.json"))
	for _, kind := range []string{"bert", "cased"} {
		compare(t, fixture.Oracle(t, kind), fixture.Oracle(t, "tokens-"+kind+".json"))
	}
}

func TestVocabularyAndMergesFiles(t *testing.T) {
	model := fixture.JSON[struct {
		Model struct {
			Vocab  json.RawMessage
			Merges [][]string
		}
	}](t, fixture.Path("tiny-bart", "tokenizer.json")).Model
	lines := []string{"#version: 0.2"}
	for _, pair := range model.Merges {
		lines = append(lines, strings.Join(pair, " "))
	}
	dir := fixture.Write(t, map[string]string{"vocab.json": string(model.Vocab), "merges.txt": strings.Join(lines, "\r\n")})
	compare(t, dir, fixture.Path("vectors", "tokens.json"))
}

func TestInvalidUTF8(t *testing.T) {
	bpe := load(t, fixture.Path("tiny-bart"))
	assert.Equal(t, bpe.Encode("a\uFFFDb"), bpe.Encode("a\xff\xfeb"))
}

func TestForeignTokenizers(t *testing.T) {
	for content, want := range map[string]string{
		`{}`:                                 "describes no BPE",
		`{"model": {"vocab": [["a", 0.5]]}}`: "unk_id",
		`[`:                                  "tokenizer.json is damaged",
		`{"pre_tokenizer": {"type": "ByteLevel"}, "model": {"vocab": {"a": 0}, "merges": []}}`: "it has no token",
	} {
		_, err := tokenizer.Load(os.DirFS(fixture.Write(t, map[string]string{"tokenizer.json": content})))
		assert.ErrorContains(t, err, want)
	}
}
