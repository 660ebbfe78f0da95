//go:build libtorch

// Command recipe trains the embedded model; `make pretrained` runs it. The model card
// describes the data. If it is stopped, the same command resumes.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/compact"
	"github.com/erc/erc/export"
	"github.com/erc/erc/hub"
	"github.com/erc/erc/metrics"
)

const (
	teacherBase = "FacebookAI/roberta-base"
	studentBase = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
)

var (
	data = flag.String("data", os.Getenv("ERC_DATA"), "the folder of corpora; docs/contributing.md lists them")
	work = flag.String("work", "", "a folder for the float32 models and their checkpoints")
	out  = flag.String("out", filepath.Join("pretrained", "model"), "the int8 model")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	m, err := readMaterial(*data)
	if err != nil {
		return err
	}
	taught, err := teach(ctx, m)
	if err != nil {
		return err
	}
	base, err := studentStart(ctx, m)
	if err != nil {
		return err
	}
	broad, err := train(ctx, base, m.dev, phase{name: "student-broad", set: m.studentBroad(taught), rate: 2e-4, batch: 64})
	if err != nil {
		return err
	}
	chats, err := train(ctx, broad, m.dev, phase{name: "student-chats", set: m.studentChats(taught), rate: 1.2e-4, batch: 64})
	if err != nil {
		return err
	}
	languages, err := train(ctx, broad, m.dev, phase{name: "student-languages", set: m.studentLanguages(taught), rate: 1.2e-4, batch: 64})
	if err != nil {
		return err
	}
	mean := filepath.Join(*work, "student-mean")
	if err := average(ctx, []string{chats, chats, languages, broad}, 0, mean); err != nil {
		return err
	}
	polished, err := train(ctx, mean, m.dev, phase{name: "student-sympathy", set: m.studentSympathy(taught), rate: 7e-5, batch: 64})
	if err != nil {
		return err
	}
	student := filepath.Join(*work, "student")
	if err := average(ctx, []string{mean, polished}, neutralBias, student); err != nil {
		return err
	}
	return export.Folder(ctx, student, *out, export.Options{Int8: true, Force: true, Dev: m.dev})
}

// teach trains the teacher, and returns its answers for all that the student will learn from.
func teach(ctx context.Context, m *material) (answers, error) {
	base, err := hub.Fetch(ctx, teacherBase, nil)
	if err != nil {
		return nil, err
	}
	broad, err := train(ctx, base, m.dev, phase{name: "teacher-broad", set: m.teacherBroad(), rate: 5e-5, batch: 48})
	if err != nil {
		return nil, err
	}
	trained, err := train(ctx, broad, m.dev, phase{name: "teacher", set: m.teacherChats(), rate: 4e-5, batch: 48})
	if err != nil {
		return nil, err
	}
	quick := filepath.Join(*work, "teacher-int8")
	if !exists(quick) {
		if err := export.Folder(ctx, trained, quick, export.Options{Int8: true}); err != nil {
			return nil, err
		}
	}
	teacher, err := erc.Open(ctx, quick)
	if err != nil {
		return nil, err
	}
	defer teacher.Close()
	return askTeacher(ctx, teacher, m.forTeacher(), *work)
}

// studentStart returns the folder of the student's starting checkpoint.
func studentStart(ctx context.Context, m *material) (string, error) {
	dir := filepath.Join(*work, "student-base")
	if exists(filepath.Join(dir, "model.safetensors")) {
		return dir, nil
	}
	whole, err := hub.Fetch(ctx, studentBase, nil)
	if err != nil {
		return "", err
	}
	return dir, cutBase(ctx, os.DirFS(whole), m.byLanguage(), dir)
}

// A phase is one epoch over a training set.
type phase struct {
	name  string // of its folder
	set   *trainingSet
	rate  float64
	batch int
}

// train runs a phase from the folder base, unless it is done already, and returns its own folder.
func train(ctx context.Context, base string, dev []erc.Conversation, p phase) (string, error) {
	dir := filepath.Join(*work, p.name)
	if exists(dir) {
		return dir, nil
	}
	_, err := compact.Train(ctx, compact.Job{
		Settings: p.settings(),
		Train:    p.set.conversations,
		Teacher:  p.set,
		Dev:      dev,
		Base:     os.DirFS(base),
		Backend:  torch.Backend{Precision: torch.BF16},
		Out:      dir,
		Progress: logProgress(p.name),
	})
	return dir, err
}

func (p phase) settings() compact.Settings {
	s := compact.Defaults()
	s.Epochs = 1
	s.Rate = p.rate
	s.BatchSize = p.batch
	s.TeacherShare = 1 // the set has mixed the labels in already
	s.FreezeVocabulary = true
	s.Metric = metrics.MicroF1
	s.Exclude = []string{neutral}
	return s
}

func logProgress(name string) func(erc.Progress) {
	last := time.Now()
	return func(p erc.Progress) {
		switch {
		case p.Note != "":
			log.Printf("%s: %s", name, p.Note)
		case time.Since(last) > time.Minute:
			log.Printf("%s: step %d of %d, loss %.3f", name, p.Done, p.Total, p.Loss)
			last = time.Now()
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
