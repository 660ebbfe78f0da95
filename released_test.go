package erc_test

import (
	"context"
	"io/fs"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/compact"
	"github.com/erc/erc/mplp"
	"github.com/erc/erc/ngram"
)

// Programs written for the first release must still compile.
var (
	_ = compact.Job{
		Settings: compact.Defaults(), Train: []erc.Conversation{}, Dev: []erc.Conversation{},
		Base: fs.FS(nil), Teacher: erc.Classifier(nil), Backend: graph.TrainingBackend(nil),
		Accumulate: 2, Out: "model", Force: true,
		Checkpoints: "work", CheckpointEvery: time.Minute, Progress: func(erc.Progress) {},
	}
	_ = mplp.Job{
		Settings: mplp.Defaults(), Train: []erc.Conversation{}, Dev: []erc.Conversation{},
		Base: "bart", Stage1: "", Retriever: erc.Retriever(nil), Backend: graph.TrainingBackend(nil),
		Accumulate: 2, Out: "model", Force: true,
		Checkpoints: "work", CheckpointEvery: time.Minute, Progress: func(erc.Progress) {},
	}

	_ func(context.Context, string, ...erc.Option) (*compact.Model, error) = compact.Open
	_ func(context.Context, string, ...erc.Option) (*mplp.Model, error)    = mplp.Open
	_ func(context.Context, string, ...erc.Option) (*ngram.Model, error)   = ngram.Open
)
