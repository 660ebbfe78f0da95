package tokenizer_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/tokenizer"
)

// The tiny tokenizers, under testdata.
const (
	unigramFile   = "tokenizers/unigram.json"
	bpeFile       = "tiny-bart/tokenizer.json"
	wordPieceFile = "tiny-bert/tokenizer.json"
)

// expected is what Hugging Face's tokenizers gave, in oracle/tokenising.py.
type expected struct {
	Frame []int32   // the special tokens around an empty text
	IDs   [][]int32 // of each text
}

func (e expected) check(t *testing.T, tok *tokenizer.Tokenizer, texts []string) {
	t.Helper()
	frame := []int32{tok.Start, tok.End}
	assert.Equal(t, e.Frame, frame)
	require.NotEmpty(t, texts)
	require.Len(t, e.IDs, len(texts))
	wrong := 0
	for i, text := range texts {
		got := tok.Encode(text)
		if slices.Equal(e.IDs[i], got) {
			continue
		}
		wrong++
		if wrong <= 10 {
			t.Errorf("%+q: want %v, got %v", text, e.IDs[i], got)
		}
	}
	assert.Zero(t, wrong, "of %d texts", len(texts))
}

// A variant is a tiny tokenizer with some of its top-level keys replaced.
type variant struct {
	Name, File string
	Changes    map[string]json.RawMessage
	expected
}

func variants(t *testing.T) []variant {
	t.Helper()
	return fixture.JSON[[]variant](t, fixture.Path("tokenizers", "variants.json"))
}

func tinyTexts(t *testing.T) []string {
	t.Helper()
	return fixture.JSON[[]string](t, fixture.Path("tokenizers", "texts.json"))
}

func (v variant) json(t testing.TB) string {
	t.Helper()
	keys := fixture.JSON[map[string]json.RawMessage](t, fixture.Path(v.File))
	maps.Copy(keys, v.Changes)
	data, err := json.Marshal(keys)
	require.NoError(t, err)
	return string(data)
}

func read(t testing.TB, file string) string {
	t.Helper()
	data, err := os.ReadFile(fixture.Path(file))
	require.NoError(t, err)
	return string(data)
}

func inMemory(files map[string]string) fstest.MapFS {
	folder := fstest.MapFS{}
	for name, content := range files {
		folder[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return folder
}

func parse(content string) (*tokenizer.Tokenizer, error) {
	return tokenizer.Load(inMemory(map[string]string{"tokenizer.json": content}))
}

func mustParse(t testing.TB, content string) *tokenizer.Tokenizer {
	t.Helper()
	tok, err := parse(content)
	require.NoError(t, err)
	return tok
}

func replace(t *testing.T, text, old, replacement string) string {
	t.Helper()
	require.Contains(t, text, old)
	return strings.Replace(text, old, replacement, 1)
}

func TestEachDescriptionGivesHuggingFacesIDs(t *testing.T) {
	for _, v := range variants(t) {
		t.Run(v.Name, func(t *testing.T) {
			compact := v.json(t)
			v.check(t, mustParse(t, compact), tinyTexts(t))

			var indented bytes.Buffer
			require.NoError(t, json.Indent(&indented, []byte(compact), "\r", "\t"))
			spaced := strings.ReplaceAll(indented.String(), `"vocab":`, `"vocab" :`)
			v.check(t, mustParse(t, spaced), tinyTexts(t))
		})
	}
}

func TestAnyTextGivesOrdinaryIDsBelowSize(t *testing.T) {
	var tokenizers []*tokenizer.Tokenizer
	for _, v := range variants(t) {
		tokenizers = append(tokenizers, mustParse(t, v.json(t)))
	}
	special := rapid.SampledFrom([]string{"<s>", "</s>", "<pad>", "<mask>", "[CLS]", "[SEP]", "<url>", " ", "▁", "\xff"})
	fixture.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.OneOf(special, rapid.String())).Draw(t, "parts"), "")
		for _, tok := range tokenizers {
			for _, id := range tok.Encode(text) {
				require.Less(t, int(id), tok.Size)
				require.True(t, id > 4 || id == tok.Unknown || id == 4 && tok.Unknown == 3, "%d is special", id)
			}
		}
	})
}

func TestUnknown(t *testing.T) {
	const ogham = "ᚁᚂᚃ"
	unigram, wordPiece := mustParse(t, read(t, unigramFile)), mustParse(t, read(t, wordPieceFile))
	assert.Equal(t, int32(3), unigram.Unknown)
	assert.Equal(t, append(unigram.Encode("a"), 3), unigram.Encode("a"+ogham))
	assert.Equal(t, int32(1), wordPiece.Unknown)
	assert.Equal(t, []int32{1}, wordPiece.Encode(ogham))
	assert.Equal(t, int32(-1), mustParse(t, read(t, bpeFile)).Unknown)
}

func TestFitCountsOnlyTokensThatAreUsed(t *testing.T) {
	bpe := read(t, bpeFile)
	lateMask := replace(t, replace(t, bpe, `"<mask>":4`, `"<mask>":400`), `"id":4,`, `"id":400,`)
	require.NoError(t, mustParse(t, lateMask).Fit(400))
	require.ErrorContains(t, mustParse(t, lateMask).Fit(399), "400 tokens and the model 399")

	added := replace(t, bpe, `"added_tokens":[`, `"added_tokens":[{"id": 400, "content": "<url>"},`)
	assert.ErrorContains(t, mustParse(t, added).Fit(400), "401 tokens")
}

func TestWhatIsNotImplementedIsRefusedByName(t *testing.T) {
	for _, c := range []struct{ file, old, replacement, want string }{
		{unigramFile, `"Precompiled"`, `"NFKD"`, `normalizer "NFKD"`},
		{unigramFile, `"Precompiled"`, `"Replace", "pattern": {"Regex": "\\w"}`, `Replace with the pattern "\\w"`},
		{unigramFile, `"WhitespaceSplit"`, `"Digits"`, `pre_tokenizer "Digits"`},
		{unigramFile, `"WhitespaceSplit"`, `"ByteLevel"`, "pre_tokenizer after ByteLevel"},
		{unigramFile, `"Metaspace"`, `"ByteLevel"`, "Unigram with the ByteLevel"},
		{unigramFile, `"add_prefix_space": true`, `"prepend_scheme": "first"`, `prepend_scheme "first"`},
		{unigramFile, `"unk_id": 3`, `"unk_id": 3, "byte_fallback": true`, "byte_fallback"},
		{unigramFile, `"unk_id": 3`, `"unk_id": null`, "unk_id"},
		{unigramFile, `"TemplateProcessing"`, `"Other"`, `post_processor "Other"`},
		{unigramFile, `"ids": [0]`, `"ids": [0, 1]`, "post_processor"},
		{unigramFile, `"type_id": 0`, `"type_id": 2`, "post_processor"},
		{unigramFile, `{"SpecialToken": {"id": "start", "type_id": 0}}, `, "", "post_processor"},
		{bpeFile, `"dropout":null`, `"dropout":0.1`, "dropout"},
		{bpeFile, `"end_of_word_suffix":null`, `"end_of_word_suffix":"</w>"`, "end_of_word_suffix"},
		{bpeFile, `"continuing_subword_prefix":null`, `"continuing_subword_prefix":"##"`, "continuing_subword_prefix"},
		{bpeFile, `"ignore_merges":false`, `"ignore_merges":true`, "ignore_merges"},
		{bpeFile, `"use_regex":true`, `"use_regex":false`, "use_regex"},
		{bpeFile, `"ByteLevel"`, `"WhitespaceSplit"`, "BPE without the ByteLevel"},
		{bpeFile, `"added_tokens":[`, `"added_tokens":[{"content": "x", "single_word": true},`, "single_word"},
		{wordPieceFile, `"model":{"type":"WordPiece"`, `"model":{"type":"WordLevel"`, `model "WordLevel"`},
		{wordPieceFile, `"[PAD]":0`, `"[PAD]":-1`, "the id -1"},
	} {
		_, err := parse(replace(t, read(t, c.file), c.old, c.replacement))
		assert.ErrorContains(t, err, c.want)
	}
}

func TestSettingsBesideTheTokenizer(t *testing.T) {
	withJSON := map[string]string{"tokenizer.json": read(t, wordPieceFile)}
	withList := map[string]string{"vocab.txt": "[UNK]\n[CLS]\n[SEP]\na\n", "tokenizer_config.json": "{}"}
	const config = "tokenizer_config.json"
	for _, c := range []struct {
		files               map[string]string
		name, content, want string // an empty want accepts
	}{
		{withList, config, `{"tokenizer_class": "BertJapaneseTokenizer"}`, `tokenizer_class "BertJapaneseTokenizer"`},
		{withJSON, config, `{"tokenizer_class": "RoFormerTokenizerFast"}`, `tokenizer_class "RoFormerTokenizerFast"`},
		{withList, "config.json", `{"tokenizer_class": "BertJapaneseTokenizer"}`, "BertJapaneseTokenizer"},
		{withList, config, `{"tokenizer_class": "BertTokenizerFast", "never_split": null}`, ""},
		{withList, config, `{"do_basic_tokenize": false}`, "do_basic_tokenize"},
		{withList, config, `{"never_split": [":-)"]}`, "never_split"},
		{withList, config, `{"added_tokens_decoder": {"4": {"content": "lol", "special": false}}}`, `added token "lol"`},
		{withList, config, `{"added_tokens_decoder": {"1": {"content": "[CLS]", "special": true}}}`, ""},
		{withList, "added_tokens.json", `{"lol": 4}`, `added token "lol"`},
		{withList, "added_tokens.json", `{"[CLS]": 1}`, ""},
		{withJSON, config, `{"do_lower_case": false}`, "do_lower_case"},
		{withJSON, config, `{"do_lower_case": false, "tokenizer_class": "PreTrainedTokenizerFast"}`, ""},
	} {
		files := maps.Clone(c.files)
		files[c.name] = c.content
		_, err := tokenizer.Load(inMemory(files))
		if c.want == "" {
			require.NoError(t, err, c.content)
		} else {
			require.ErrorContains(t, err, c.want)
		}

		files["erc.json"] = `{"format": 1}`
		_, err = tokenizer.Load(inMemory(files))
		require.NoError(t, err, "a model that was trained with %s still opens", c.content)
	}
}

// Format 1 ignored all that these variants change, so its ids are those of the plain files.
func TestAFormat1FolderKeepsItsIDs(t *testing.T) {
	misread := map[string]string{} // the plain file, by the content of its variant
	for _, v := range variants(t) {
		if v.File != unigramFile && v.Changes["normalizer"] == nil {
			misread[v.json(t)] = v.File
		}
	}
	require.Len(t, misread, 2)
	misread[replace(t, read(t, bpeFile), `"dropout":null`, `"dropout":0.1`)] = bpeFile

	for content, plainFile := range misread {
		files := inMemory(map[string]string{
			"erc.json":             `{"format": 1, "files": {"trained-on.bin": {}, "tokenizer.json": {}, "index-tokenizer.json": {}, "x-tokenizer.json": {}}}`,
			"tokenizer.json":       content,
			"index-tokenizer.json": content,
			"x-tokenizer.json":     read(t, plainFile),
		})
		opened, err := tokenizer.Load(files)
		require.NoError(t, err)
		upgrades, err := tokenizer.Upgrades(files)
		require.NoError(t, err)
		require.Equal(t, []string{"index-tokenizer.json", "tokenizer.json"}, slices.Sorted(maps.Keys(upgrades)))
		var upgraded strings.Builder
		require.NoError(t, upgrades["tokenizer.json"](&upgraded))

		plain := mustParse(t, read(t, plainFile))
		want := expected{Frame: []int32{plain.Start, plain.End}}
		for _, text := range tinyTexts(t) {
			want.IDs = append(want.IDs, plain.Encode(text))
		}
		want.check(t, opened, tinyTexts(t))
		want.check(t, mustParse(t, upgraded.String()), tinyTexts(t))
	}
}

func TestADamagedUnigramFileNeverPanics(t *testing.T) {
	whole := read(t, unigramFile)
	encoded := fixture.JSON[struct {
		Normalizer struct {
			CharMap string `json:"precompiled_charsmap"`
		}
	}](t, fixture.Path(unigramFile)).Normalizer.CharMap
	text := strings.Join(tinyTexts(t), "")
	for size := 0; size < len(whole)-2; size += 37 {
		_, err := parse(whole[:size])
		require.ErrorContains(t, err, "tokenizer.json is damaged")
	}
	fixture.Property(t, func(t *rapid.T) {
		damage := func(data []byte) []byte {
			data[rapid.IntRange(0, len(data)-1).Draw(t, "place")] = rapid.Byte().Draw(t, "byte")
			return data
		}
		charMap, err := base64.StdEncoding.DecodeString(encoded)
		require.NoError(t, err)
		damagedMap := strings.Replace(whole, encoded, base64.StdEncoding.EncodeToString(damage(charMap)), 1)
		for _, content := range []string{damagedMap, string(damage([]byte(whole)))} {
			if tok, err := parse(content); err == nil {
				require.Less(t, int(slices.Max(tok.Encode(text))), tok.Size)
			}
		}
	})
}

var realTokenizers = []string{"xlm-roberta", "multilingual-minilm", "mpnet", "modernbert"}

func TestRealDescriptionsGiveHuggingFacesIDs(t *testing.T) {
	texts := fixture.JSON[[]string](t, fixture.Oracle(t, "tokenizers", "texts.json"))
	t.Log(len(texts), "texts")
	for _, name := range realTokenizers {
		t.Run(name, func(t *testing.T) {
			want := fixture.JSON[expected](t, fixture.Oracle(t, "tokenizers", name, "expected.json"))
			want.check(t, load(t, fixture.Oracle(t, "tokenizers", name)), texts)
		})
	}
}

// BenchmarkReal tokenises BRIGHTER. Its peer is `oracle/tokenising.py DATA OUT --time`.
func BenchmarkReal(b *testing.B) {
	texts := fixture.JSON[[]string](b, fixture.Oracle(b, "tokenizers", "brighter.json"))
	for _, name := range realTokenizers {
		dir := fixture.Oracle(b, "tokenizers", name)
		b.Run(name+"/load", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				load(b, dir)
			}
		})
		b.Run(name+"/encode", func(b *testing.B) {
			tok := load(b, dir)
			b.SetBytes(int64(len(strings.Join(texts, ""))))
			for b.Loop() {
				for _, text := range texts {
					tok.Encode(text)
				}
			}
		})
	}
}

// BenchmarkOneLongWord shows linear time as the same MB/s at each length.
func BenchmarkOneLongWord(b *testing.B) {
	for name, file := range map[string]string{"bpe": bpeFile, "unigram": unigramFile} {
		tok := mustParse(b, read(b, file))
		for _, repeats := range []int{1_000, 10_000, 100_000} {
			word := strings.Repeat("plates", repeats)
			b.Run(fmt.Sprint(name, "/", len(word)), func(b *testing.B) {
				b.SetBytes(int64(len(word)))
				for b.Loop() {
					tok.Encode(word)
				}
			})
		}
	}
}
