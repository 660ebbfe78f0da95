package nn

import (
	"io/fs"
	"math"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/folder"
)

func init() { register("mpnet", readMPNet) }

// mpnet is the encoder of Song et al. (2020): RoBERTa, with a learnt bias on each attention
// score for the distance between the two tokens. All layers use one table of those.
type mpnet struct {
	bert
	tableRows int
}

// transformers fixes these, whatever config.json says.
const (
	mpnetFirstPosition = 2
	mpnetBuckets       = 32
	mpnetFurthest      = 128 // distances from here on are not told apart
)

func readMPNet(files fs.FS, c *Config) (architecture, error) {
	m, err := readBERTSettings(files)
	if err != nil {
		return nil, err
	}
	own := struct {
		Buckets int `json:"relative_attention_num_buckets"`
	}{Buckets: mpnetBuckets}
	if err := folder.ReadJSON(files, configFile, &own); err != nil {
		return nil, err
	}
	if own.Buckets < mpnetBuckets {
		return nil, unimplemented("relative_attention_num_buckets", own.Buckets, mpnetBuckets)
	}
	c.firstPosition = mpnetFirstPosition
	m.TokenTypes = 0
	m.names.model = "mpnet"
	m.names.attention = attentionNames{
		query: "attention.attn.q",
		key:   "attention.attn.k",
		value: "attention.attn.v",
		out:   "attention.attn.o",
		norm:  "attention.LayerNorm",
	}
	return mpnet{bert: m, tableRows: own.Buckets}, nil
}

func (m mpnet) encode(s Scope, c Config, in tokenInput) graph.Value {
	return m.stack(s, c, in, m.biasedAttention(s, c, in), allRows)
}

func (m mpnet) classify(s Scope, c Config, in tokenInput, labels int) graph.Value {
	first := m.stack(s, c, in, m.biasedAttention(s, c, in), in.firsts)
	return robertaHead(s, first, labels, m.Dropout)
}

// biasedAttention returns BERT's self-attention settings, with MPNet's bias by distance added.
func (m mpnet) biasedAttention(s Scope, c Config, in tokenInput) graph.Attention {
	a := m.attention(c, in)
	a.DistanceBias = s.In("encoder.relative_attention_bias").Table(m.tableRows, c.Heads)
	for distance := -mpnetFurthest; distance <= mpnetFurthest; distance++ {
		a.Buckets = append(a.Buckets, mpnetBucket(distance))
	}
	return a
}

// mpnetBucket returns the row of the bias table for a key that comes distance tokens after its
// query, by T5's scheme. Keys up to the query have the first 16 buckets, and keys after it the
// rest. On each side, distances below 8 have a bucket each, and then each doubling has two.
func mpnetBucket(distance int) int32 {
	const perSide, exact = mpnetBuckets / 2, mpnetBuckets / 4
	side := 0
	if distance > 0 {
		side = perSide
	}
	bucket := max(distance, -distance)
	if bucket >= exact {
		doublings := math.Log2(float64(bucket) / exact)
		bucket = min(exact+int(2*doublings), perSide-1)
	}
	return int32(side + bucket)
}
