package tokenizer

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/erc/erc/internal/folder"
)

// A config is the settings that transformers applies on top of a tokenizer's own files.
// They are read only to refuse a checkpoint whose ids they would change.
type config struct {
	Class          string   `json:"tokenizer_class"`
	Lower          *bool    `json:"do_lower_case"`
	BasicTokenize  *bool    `json:"do_basic_tokenize"`
	NeverSplit     []string `json:"never_split"`
	AddPrefixSpace bool     `json:"add_prefix_space"`

	AddedTokens map[string]addedToken `json:"added_tokens_decoder"`
}

// readConfig reads tokenizer_config.json. The class may be in config.json instead.
func readConfig(files fs.FS) (config, error) {
	var c config
	if err := readOptional(files, configFile, &c); err != nil {
		return config{}, err
	}
	if c.Class == "" {
		var model struct {
			Class string `json:"tokenizer_class"`
		}
		if err := readOptional(files, "config.json", &model); err != nil {
			return config{}, err
		}
		c.Class = model.Class
	}
	return c, nil
}

// readOptional decodes a JSON file into v. A missing file is no error, and leaves v as it is.
func readOptional(files fs.FS, name string, v any) error {
	err := folder.ReadJSON(files, name, v)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// checkConfig returns an error if transformers would not tokenise as d describes.
func (l layout) checkConfig(files fs.FS, d *description) error {
	c, err := readConfig(files)
	if err != nil {
		return err
	}
	class := strings.TrimSuffix(c.Class, "Fast")
	if class != "" && !slices.Contains(l.classes, class) {
		return notImplemented("the tokenizer_class %q", c.Class)
	}
	if err := c.checkAddedTokens(d); err != nil {
		return err
	}
	if l.files[0] != jsonFile {
		return c.checkOlderLayout(files, d)
	}
	// The generic classes take tokenizer.json as it is. BERT's overrule its lowercase.
	generic := class == "PreTrainedTokenizer" || class == "TokenizersBackend"
	isBERT := d.Normaliser != nil && d.Normaliser.Type == "BertNormalizer"
	if isBERT && !generic && c.Lower != nil && *c.Lower != d.Normaliser.Lower {
		return fmt.Errorf("its lowercase is %t, and do_lower_case in %s is %t: make them agree", d.Normaliser.Lower, configFile, *c.Lower)
	}
	return nil
}

// checkAddedTokens returns an error if the config adds an ordinary token that d lacks.
func (c config) checkAddedTokens(d *description) error {
	described := map[string]bool{}
	for _, token := range d.AddedTokens {
		described[token.Content] = true
	}
	for _, id := range slices.Sorted(maps.Keys(c.AddedTokens)) {
		token := c.AddedTokens[id]
		if !token.Special && !described[token.Content] {
			return onlyInJSON(fmt.Sprintf("the added token %q", token.Content))
		}
	}
	return nil
}

// checkOlderLayout returns an error if a folder without tokenizer.json has a setting that erc reads
// only from that file, or does not implement.
func (c config) checkOlderLayout(files fs.FS, d *description) error {
	switch {
	case c.AddPrefixSpace && d.Model.Type == "BPE":
		return onlyInJSON("add_prefix_space")
	case isOff(c.BasicTokenize):
		return notImplemented("do_basic_tokenize set to false")
	case len(c.NeverSplit) > 0:
		return notImplemented("never_split")
	case len(c.AddedTokens) > 0:
		return nil // this list replaces added_tokens.json
	}
	var added vocabulary
	if err := readOptional(files, "added_tokens.json", &added); err != nil {
		return err
	}
	for _, token := range slices.Sorted(maps.Keys(added)) {
		if _, known := d.Model.Vocabulary[token]; !known { // special tokens are listed in both
			return onlyInJSON(fmt.Sprintf("the added token %q", token))
		}
	}
	return nil
}

func onlyInJSON(setting string) error {
	return fmt.Errorf("erc reads %s only from %s: save the tokenizer again with transformers, which writes that file", setting, jsonFile)
}
