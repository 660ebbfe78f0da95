package mplp

import (
	"context"
	"io/fs"
	"maps"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/bertscore"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/retriever"
)

// describe tells package export what a folder's files hold.
func describe(ctx context.Context, files fs.FS, info erc.Info) (erc.Contents, error) {
	h, err := readHeader(files, info)
	if err != nil {
		return erc.Contents{}, err
	}
	l, err := newLayout(files, h.Settings, len(info.Labels))
	if err != nil {
		return erc.Contents{}, err
	}
	c := erc.Contents{Networks: []erc.Network{l.stage1Network()}}
	if h.twoStages() {
		c.Networks = append(c.Networks, l.stage2Network())
	}
	if !h.Retrieves() || h.SearchFeatures {
		return c, nil
	}

	x, err := readExperience(files)
	if err != nil {
		return erc.Contents{}, err
	}
	c.Text = []string{utterancesFile}
	c.Instead = map[string]folder.Content{outlineFile: folder.JSON(x.outline())}
	if r, err := retriever.Named(h.Retriever); err == nil { // a custom retriever's files are its own affair
		if err := describeIndex(ctx, &c, files, x, r); err != nil {
			return erc.Contents{}, err
		}
	}
	return c, nil
}

// describeIndex adds the index of a built-in retriever to c.
func describeIndex(ctx context.Context, c *erc.Contents, files fs.FS, x *experience, r erc.Retriever) error {
	var err error
	c.WithoutIndex, err = erc.NewComputation(computationVersion, computation{SearchFeatures: true})
	if err != nil {
		return err
	}
	c.Index, err = savedIndex(files)
	if err != nil {
		return err
	}

	switch r.(type) {
	case retriever.BERTScore:
		networks, err := bertscore.Networks(indexFS{folder: files})
		if err != nil {
			return err
		}
		for _, n := range networks {
			n.File = indexPrefix + n.File
			c.Networks = append(c.Networks, n)
		}
	case retriever.BM25:
		if len(c.Index) > 0 {
			return nil
		}
		// This folder makes its index from the text when it opens, which a copy without the text cannot.
		if err := x.index(ctx, r, nil); err != nil {
			return err
		}
		index := x.indexFiles()
		maps.Copy(c.Instead, index)
		c.Index = slices.Collect(maps.Keys(index))
	}
	return nil
}
