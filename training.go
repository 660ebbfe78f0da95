package erc

import "time"

// TrainOptions are the optional parts of a job that trains a neural model. They are
// embedded in compact.Job and mplp.Job.
type TrainOptions struct {
	// Force lets the new model replace one that is already in the job's Out folder.
	Force bool

	// Accumulate is how many passes each batch is divided into, to save memory; 0 means 1.
	// The gradient is the same, so a run can resume with another value.
	Accumulate int

	// Checkpoints is the folder for unfinished work. The default is Out + ".checkpoints",
	// or .erc-checkpoints inside Out if that is a mounted volume.
	Checkpoints string

	// CheckpointEvery is the time between checkpoints. The default is 10 minutes.
	CheckpointEvery time.Duration

	// Progress, if set, is called as training goes on.
	Progress func(Progress)
}

// Progress reports on long work.
type Progress struct {
	Task        string  // such as "stage 1"
	Done, Total int     // in the task's own units; Done starts above 0 on resuming
	Loss, Rate  float64 // in training: this epoch's mean loss, and the learning rate
	Note        string  // a finding worth keeping; if set, the other fields are not
}
