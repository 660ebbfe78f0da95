package nn

import (
	"cmp"
	"io/fs"

	"github.com/erc/erc/internal/folder"
)

// ModernBERT's names for its two kinds of layer.
const (
	globalLayer = "full_attention"
	localLayer  = "sliding_attention"
)

// modernBERTConfig is the settings that decide each layer's kind, and those that are only checked.
type modernBERTConfig struct {
	Activation           string `json:"hidden_activation"`
	ClassifierActivation string `json:"classifier_activation"`
	LocalAttention       int    `json:"local_attention"` // the tokens on both sides together

	// transformers 5 writes these two.
	LayerTypes []string                  `json:"layer_types"`
	Rotary     map[string]rotarySettings `json:"rope_parameters"` // by kind of layer

	// transformers 4 wrote these.
	GlobalEvery int            `json:"global_attn_every_n_layers"`
	GlobalBase  float64        `json:"global_rope_theta"`
	LocalBase   *float64       `json:"local_rope_theta"` // null means the global one
	Scaling     rotarySettings `json:"rope_scaling"`
}

type rotarySettings struct {
	Base    float64 `json:"rope_theta"`
	Type    string  `json:"rope_type"`
	OldType string  `json:"type"`
}

func (r rotarySettings) kind() string { return cmp.Or(r.Type, r.OldType, "default") }

func readModernBERT(files fs.FS, c *Config) (architecture, error) {
	m := modernBERT{Epsilon: 1e-5, Pooling: "cls"}
	if err := folder.ReadJSON(files, configFile, &m); err != nil {
		return nil, err
	}
	if m.Pooling != "cls" && m.Pooling != "mean" {
		return nil, unimplemented("classifier_pooling", m.Pooling, "mean")
	}
	localBase := 10_000.0
	own := modernBERTConfig{
		Activation:           "gelu",
		ClassifierActivation: "gelu",
		LocalAttention:       128,
		GlobalEvery:          3,
		GlobalBase:           160_000,
		LocalBase:            &localBase,
	}
	if err := folder.ReadJSON(files, configFile, &own); err != nil {
		return nil, err
	}
	if err := own.check(*c); err != nil {
		return nil, err
	}
	for i := range c.Layers {
		m.layers = append(m.layers, own.layer(i))
	}
	return m, nil
}

// check returns an error for impossible sizes, or for settings that erc does not implement.
func (own modernBERTConfig) check(c Config) error {
	if err := c.checkSizes(); err != nil {
		return err
	}
	if own.LocalAttention < 2 || own.GlobalEvery < 1 || (own.LayerTypes != nil && len(own.LayerTypes) != c.Layers) {
		return errSizes
	}
	if own.Activation != "gelu" {
		return unimplemented("hidden_activation", own.Activation, "gelu")
	}
	if own.ClassifierActivation != "gelu" {
		return unimplemented("classifier_activation", own.ClassifierActivation, "gelu")
	}
	if own.Scaling.kind() != "default" {
		return unimplemented("rope_scaling", own.Scaling.kind(), "default")
	}
	for _, rotary := range own.Rotary {
		if rotary.kind() != "default" {
			return unimplemented("rope_type", rotary.kind(), "default")
		}
	}
	for _, kind := range own.LayerTypes {
		if kind != globalLayer && kind != localLayer {
			return unimplemented("layer_types", kind, localLayer)
		}
	}
	return nil
}

// layer returns the attention window and the rotary base of layer i. The settings of transformers
// 5 take precedence over those of transformers 4.
func (own modernBERTConfig) layer(i int) modernLayer {
	global := i%own.GlobalEvery == 0
	if own.LayerTypes != nil {
		global = own.LayerTypes[i] == globalLayer
	}
	if global {
		return modernLayer{rotaryBase: cmp.Or(own.Rotary[globalLayer].Base, own.GlobalBase)}
	}
	oldBase := own.GlobalBase
	if own.LocalBase != nil {
		oldBase = *own.LocalBase
	}
	return modernLayer{window: own.LocalAttention / 2, rotaryBase: cmp.Or(own.Rotary[localLayer].Base, oldBase)}
}
