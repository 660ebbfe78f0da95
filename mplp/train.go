package mplp

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/tensorfile"
	"github.com/erc/erc/internal/train"
	"github.com/erc/erc/paraphrase"
	"github.com/erc/erc/retriever"
)

// The keys of a run's checkpoints.
const (
	stage1Key   = "stage 1"
	featuresKey = "features"
	stage2Key   = "stage 2"
)

// A Summary says how training went.
type Summary struct {
	DevScores []float64 // of each stage's best epoch, by the settings' metric
	Missed    []string  // labels of the dev data that the model never got right
}

// Train trains both stages, keeps each one's best epoch on the dev data, calibrates the
// confidences there, and saves the model at j.Out. If it is stopped, the same job
// resumes from the last checkpoint; on the same CPU and number of threads it ends with
// the very weights that it would have had.
func Train(ctx context.Context, j Job) (_ Summary, err error) {
	t := trainer{Job: j}
	defer func() { err = errors.Join(err, t.close()) }()
	if err := t.prepare(ctx); err != nil {
		return Summary{}, err
	}
	if err := t.trainStage1(ctx); err != nil {
		return Summary{}, err
	}
	if j.Settings.twoStages() {
		if err := t.trainStage2(ctx); err != nil {
			return Summary{}, err
		}
	}
	return t.save(ctx)
}

type trainer struct {
	Job
	data   train.Data
	base   base
	layout *layout
	loop   train.Loop

	train, dev []*example // every turn, labelled or not
	experience *experience
	record     train.Record
}

// prepare checks the job, opens the base, builds the examples and the retrieval index, and sets up
// the training loop. It comes first so that a faulty job fails before any training.
func (t *trainer) prepare(ctx context.Context) error {
	var err error
	t.data, err = t.Job.data()
	if err != nil {
		return err
	}
	t.Progress = t.shared().Report // which is never nil
	if t.Retriever == nil {
		t.Retriever = retriever.BM25{}
	}
	t.Settings.Glosses = t.glosses()
	t.record = train.NewRecord(t.data)
	if err := t.openBase(ctx); err != nil {
		return err
	}
	t.train, err = t.examples(ctx, t.data.Train)
	if err != nil {
		return err
	}
	t.dev, err = t.examples(ctx, t.data.Dev)
	if err != nil {
		return err
	}
	if t.Settings.Retrieves() {
		if err := t.indexTrainingData(ctx); err != nil {
			return err
		}
	}
	identity := train.Identity{"the base": t.base.Digest, "the retriever": t.record.Retriever}
	t.loop, err = t.shared().Start(ctx, t.data, t.record, identity)
	return err
}

func (t *trainer) indexTrainingData(ctx context.Context) error {
	var utterances []erc.Utterance
	for _, c := range t.data.Train {
		utterances = append(utterances, c.Utterances...)
	}
	t.experience = newExperience(utterances)
	t.record.Retriever = t.Retriever.Name()
	return t.experience.index(ctx, t.Retriever, t.Backend)
}

// glosses returns the text to paraphrase for each label.
func (t *trainer) glosses() paraphrase.Glosses {
	glosses := paraphrase.Glosses{}
	for _, label := range t.data.Labels {
		if t.Settings.has(Adjective) {
			glosses[label] = paraphrase.Adjective(label)
		} else if !t.Settings.has(Stage1Only, NoParaphrase, SpecialToken) {
			glosses[label] = t.Settings.Glosses.Gloss(label)
		}
	}
	return glosses
}

// examples returns an example for every turn of the conversations, labelled or not, in order.
func (t *trainer) examples(ctx context.Context, conversations []erc.Conversation) ([]*example, error) {
	var all []*example
	weights := t.data.ClassWeights()
	for _, c := range conversations {
		for i, target := range t.layout.reader().Targets(c) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			e := &example{turn: target.Turn, earlier: target.Earlier, class: t.data.Class(c.Utterances[i].Label)}
			if e.class >= 0 {
				e.weight = weights[e.class]
			}
			all = append(all, e)
		}
	}
	return all, nil
}

func (t *trainer) trainStage1(ctx context.Context) error {
	if t.base.stage1 != nil {
		t.record.Stages = append(t.record.Stages, *t.base.stage1)
		return nil
	}
	program, err := t.layout.stage1(true)
	if err != nil {
		return err
	}
	return t.run(ctx, t.layout.stage1Inputs, train.Stage{
		Name:      stage1Key,
		Program:   program,
		Weights:   t.base.weights(),
		Epochs:    t.Settings.Epochs1,
		Optimiser: t.layout.optimiser(t.Settings.Warmup1),
	})
}

// trainStage2 gives the examples their features, hits and glosses, and then trains stage 2,
// starting from stage 1's weights.
func (t *trainer) trainStage2(ctx context.Context) error {
	stage1 := t.base.Set
	if t.base.stage1 == nil {
		var err error
		stage1, err = t.loop.Checkpoints.Tensors(stage1Key)
		if err != nil {
			return err
		}
		defer stage1.Close()
	}
	if err := t.setFeatures(ctx, stage1); err != nil {
		return err
	}
	if err := t.setHits(ctx); err != nil {
		return err
	}
	t.setGlosses()
	program, err := t.layout.stage2(true)
	if err != nil {
		return err
	}
	return t.run(ctx, t.layout.stage2Inputs, train.Stage{
		Name:      stage2Key,
		Program:   program,
		Weights:   stage1,
		Epochs:    t.Settings.Epochs2,
		Optimiser: t.layout.optimiser(t.Settings.Warmup2),
	})
}

// An inputsFunc lays out a batch for one of the stages.
type inputsFunc = func([]*example) graph.Inputs

// run trains one stage and records its result. It first fills in the fields of s that both stages
// set alike: the examples, batching, seed and dev evaluation.
func (t *trainer) run(ctx context.Context, inputs inputsFunc, s train.Stage) error {
	examples := labelled(t.train)
	s.Examples = len(examples)
	s.BatchSize = t.Settings.BatchSize
	s.Seed = t.Settings.Seed
	s.Batch = func(part, whole []int) graph.Inputs {
		batch := pick(examples, part)
		return withLossWeights(inputs(batch), batch, pick(examples, whole))
	}
	s.Evaluate = func(ctx context.Context, r graph.Runner) (train.Verdict, error) {
		logits, err := t.infer(ctx, s.Name+", dev", r, inputs, labelled(t.dev), "logits")
		if err != nil {
			return train.Verdict{}, err
		}
		return t.data.Judge(slices.Collect(slices.Chunk(logits, len(t.data.Labels))))
	}
	result, err := t.loop.Run(ctx, s)
	if err != nil {
		return err
	}
	t.record.Stages = append(t.record.Stages, result)
	return nil
}

func pick(examples []*example, indices []int) []*example {
	picked := make([]*example, len(indices))
	for i, index := range indices {
		picked[i] = examples[index]
	}
	return picked
}

func labelled(examples []*example) []*example {
	return slices.DeleteFunc(slices.Clone(examples), func(e *example) bool { return e.class < 0 })
}

// infer runs r over the examples in batches, and returns the named output's rows end to end. It
// reports progress under the name task.
func (t *trainer) infer(ctx context.Context, task string, r graph.Runner, inputs inputsFunc, examples []*example, output string) ([]float32, error) {
	var rows []float32
	progress := erc.Progress{Task: task, Total: len(examples)}
	t.Progress(progress)
	for batch := range slices.Chunk(examples, inferenceBatch(r)) {
		out, err := r.Run(ctx, classifyEntry, inputs(batch))
		if err != nil {
			return nil, err
		}
		rows = append(rows, out[output].Data...)
		progress.Done += len(batch)
		t.Progress(progress)
	}
	return rows, nil
}

// save writes the model folder, and then discards the checkpoints.
func (t *trainer) save(ctx context.Context) (Summary, error) {
	var summary Summary
	for _, stage := range t.record.Stages {
		summary.DevScores = append(summary.DevScores, stage.Kept().Score)
	}
	summary.Missed = t.record.Final().Missed

	files := t.base.Copies
	for name, key := range map[string]string{stage1File: stage1Key, stage2File: stage2Key} {
		if t.loop.Checkpoints.Has(key) {
			files[name] = t.loop.Checkpoints.Content(key)
		}
	}
	if x := t.experience; x != nil {
		files[utterancesFile] = folder.JSON(x.utterances)
		files[featuresFile] = t.featuresContent(x.features)
		maps.Copy(files, x.indexFiles())
	}
	if err := t.shared().Save(ctx, erc.Info{Kind: kind, Seed: t.Settings.Seed}, t.data, t.record, files); err != nil {
		return Summary{}, err
	}
	return summary, t.loop.Checkpoints.Discard()
}

func (t *trainer) featuresContent(features graph.Tensor) folder.Content {
	return func(w io.Writer) error {
		return tensorfile.Write(w, []graph.Param{t.layout.features(features.Shape[0])}, graph.WeightMap{featuresTensor: features})
	}
}

func (t *trainer) close() error {
	experienceErr := t.experience.Close()
	baseErr := t.base.Close()
	checkpointsErr := t.loop.Checkpoints.Close()
	return errors.Join(experienceErr, baseErr, checkpointsErr)
}
