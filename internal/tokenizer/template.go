package tokenizer

import (
	"encoding/json"
	"errors"
)

// templateSettings are tokenizer.json's post-processor, which puts special tokens
// around a sequence.
type templateSettings struct {
	Type string `json:"type"`

	// Sequence
	Steps []*templateSettings `json:"processors"`

	// BertProcessing and RobertaProcessing write each as [token, id].
	Start [2]json.RawMessage `json:"cls"`
	End   [2]json.RawMessage `json:"sep"`

	// TemplateProcessing
	Single []struct {
		SpecialToken *templateItem
		Sequence     *templateItem
	} `json:"single"`
	SpecialTokens map[string]struct {
		IDs []int `json:"ids"`
	} `json:"special_tokens"`
}

type templateItem struct {
	Name   string `json:"id"`
	TypeID int    `json:"type_id"`
}

var errTemplate = notImplemented("a post_processor that does more than put one token before a text and one after it")

// frame returns the ids that stand before and after a sequence.
func (d *description) frame(m model) (start, end int32, err error) {
	ids, err := d.PostProcessor.specialIDs()
	if err != nil {
		return 0, 0, err
	}
	if len(ids) == 0 {
		ids, err = usualFrame(d.Model.kind(), m.id)
		if err != nil {
			return 0, 0, err
		}
	}
	if len(ids) != 2 {
		return 0, 0, errTemplate
	}
	for _, id := range ids {
		if err := checkID(id); err != nil {
			return 0, 0, err
		}
	}
	return int32(ids[0]), int32(ids[1]), nil
}

// usualFrame returns the ids of the default start and end tokens for a kind of model. They are what
// transformers adds when the file has no template.
func usualFrame(kind string, find func(token string) (int32, bool)) ([]int, error) {
	tokens := []string{"<s>", "</s>"}
	if kind == "WordPiece" {
		tokens = []string{"[CLS]", "[SEP]"}
	}
	var ids []int
	for _, token := range tokens {
		id, ok := find(token)
		if !ok {
			return nil, missingToken(token)
		}
		ids = append(ids, int(id))
	}
	return ids, nil
}

// specialIDs returns the ids that the post-processor adds, in order.
func (s *templateSettings) specialIDs() ([]int, error) {
	if s == nil {
		return nil, nil
	}
	switch s.Type {
	case "ByteLevel": // only adjusts offsets
		return nil, nil
	case "BertProcessing", "RobertaProcessing":
		ids := make([]int, 2)
		if json.Unmarshal(s.Start[1], &ids[0]) != nil || json.Unmarshal(s.End[1], &ids[1]) != nil {
			return nil, errors.New("its post_processor lacks the id of cls or sep")
		}
		return ids, nil
	case "TemplateProcessing":
		return s.templateIDs()
	case "Sequence":
		var all []int
		for _, step := range s.Steps {
			ids, err := step.specialIDs()
			if err != nil {
				return nil, err
			}
			all = append(all, ids...)
		}
		return all, nil
	default:
		return nil, notImplemented("the post_processor %q", s.Type)
	}
}

// templateIDs returns the start and end ids of a TemplateProcessing template. It refuses any
// template other than one special token, the text, and one special token.
func (s *templateSettings) templateIDs() ([]int, error) {
	if len(s.Single) != 3 {
		return nil, errTemplate
	}
	before, text, after := s.Single[0].SpecialToken, s.Single[1].Sequence, s.Single[2].SpecialToken
	for _, item := range []*templateItem{before, text, after} {
		if item == nil || item.TypeID != 0 {
			return nil, errTemplate
		}
	}
	start, end := s.SpecialTokens[before.Name].IDs, s.SpecialTokens[after.Name].IDs
	if len(start) != 1 || len(end) != 1 {
		return nil, errTemplate
	}
	return []int{start[0], end[0]}, nil
}
