package tokenizer

import (
	"encoding/json"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/erc/erc/internal/folder"
)

// A model folder of format 1 has its base's tokenizer.json, but its weights were trained on
// a looser reading of that file. Added tokens, the template and most settings were
// ignored. Such a file is therefore rewritten, to describe the ids that the model knows.

// Upgrades returns new contents for each tokenizer.json of a model folder that would give
// other ids in a folder of today's format. Whoever copies the files must apply them.
func Upgrades(files fs.FS) (map[string]folder.Content, error) {
	upgrades := map[string]folder.Content{}
	if !isFormat1(files) {
		return upgrades, nil
	}
	names, err := folder.List(files)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if name != jsonFile && !strings.HasSuffix(name, "-"+jsonFile) { // a retriever's has a prefix
			continue
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		d, err := parseDescription(data)
		if err != nil || !d.misreadInFormat1() {
			continue // a custom retriever may keep anything under this name
		}
		data, err = asReadInFormat1(data, d)
		if err != nil {
			return nil, err
		}
		upgrades[name] = func(w io.Writer) error {
			_, err := w.Write(data)
			return err
		}
	}
	return upgrades, nil
}

func isFormat1(files fs.FS) bool {
	var manifest struct {
		Format int `json:"format"`
	}
	err := folder.ReadJSON(files, "erc.json", &manifest)
	return err == nil && manifest.Format == 1
}

// format1Kind returns the model that format 1 took the file for, or "" if it refused the file.
func (d *description) format1Kind() string {
	switch {
	case d.PreTokenizer == nil:
		return ""
	case d.PreTokenizer.Type == "ByteLevel" && d.Normaliser == nil:
		return "BPE"
	case d.PreTokenizer.Type == "BertPreTokenizer" && d.Normaliser != nil && d.Normaliser.Type == "BertNormalizer":
		return "WordPiece"
	default:
		return ""
	}
}

// misreadInFormat1 reports whether the file sets anything that format 1 ignored.
func (d *description) misreadInFormat1() bool {
	kind := d.format1Kind()
	if kind == "" {
		return false
	}
	usual, err := usualFrame(kind, d.Model.Vocabulary.id)
	if err != nil {
		return false // format 1 refused the file
	}
	frame, err := d.PostProcessor.specialIDs()
	if err != nil || len(frame) > 0 && !slices.Equal(frame, usual) {
		return true
	}
	if slices.ContainsFunc(d.AddedTokens, isOrdinary) || d.Model.kind() != kind || d.Model.ByteFallback {
		return true
	}
	if kind == "BPE" {
		return d.Model.checkBPE() != nil || !isOff(d.PreTokenizer.AddPrefixSpace) || isOff(d.PreTokenizer.UseRegex)
	}
	return false
}

// asReadInFormat1 rewrites tokenizer.json to hold only the settings that format 1 obeyed. d is the
// parsed form of data.
func asReadInFormat1(data []byte, d *description) ([]byte, error) {
	var original struct {
		Normaliser json.RawMessage            `json:"normalizer"`
		Model      map[string]json.RawMessage `json:"model"`
	}
	if err := json.Unmarshal(data, &original); err != nil {
		return nil, damaged(err)
	}
	preTokenizer := map[string]any{"type": d.PreTokenizer.Type}
	kept := []string{"vocab", "unk_token", "continuing_subword_prefix", "max_input_chars_per_word"}
	if d.format1Kind() == "BPE" {
		preTokenizer["add_prefix_space"] = false
		preTokenizer["trim_offsets"] = true // Hugging Face requires the key
		kept = []string{"vocab", "merges"}
	}
	model := map[string]any{"type": d.format1Kind()}
	for _, key := range kept {
		model[key] = original.Model[key]
	}
	return json.Marshal(map[string]any{
		"version":       "1.0",
		"added_tokens":  slices.DeleteFunc(append([]addedToken{}, d.AddedTokens...), isOrdinary),
		"normalizer":    original.Normaliser,
		"pre_tokenizer": preTokenizer,
		"model":         model,
	})
}
