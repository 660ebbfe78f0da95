// Package pretrained is a ready-made model for chats in 18 languages, with the labels neutral,
// joy, sadness, anger, fear, surprise and disgust. It needs no files, network or cgo, and adds
// 42 MB to a program that imports it.
//
// README.md beside this file is its model card, with its sources, figures and limits.
package pretrained

import (
	"context"
	"embed"
	"io/fs"

	"github.com/erc/erc"
	_ "github.com/erc/erc/compact" // its kind
)

//go:embed model
var embedded embed.FS

// Files returns the model's folder, to export it or to train from it.
func Files() fs.FS {
	files, _ := fs.Sub(embedded, "model") // fails only for a malformed name
	return files
}

// Open loads the model. Open it once, and share it among all conversations.
func Open(ctx context.Context, options ...erc.Option) (*erc.Model, error) {
	return erc.OpenFS(ctx, Files(), options...)
}
