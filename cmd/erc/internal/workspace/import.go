package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/dataset"
)

// maxUploadBytes is the most that one import may send.
const maxUploadBytes = 256 << 20

// Import adds the files' new conversations, all or none.
func (w *Workspace) Import(files ...project.File) (project.Imported, error) {
	return locked(w, func() (project.Imported, error) { return w.project.Import(files...) })
}

type importResult struct {
	Summary  string   `json:"summary"`
	Warnings []string `json:"warnings"`
}

func (w *Workspace) serveImport(out http.ResponseWriter, r *http.Request) {
	if r.ContentLength > maxUploadBytes {
		message := fmt.Sprintf("an import may have %d MiB: split it, or use erc tag --import", maxUploadBytes>>20)
		http.Error(out, message, http.StatusRequestEntityTooLarge)
		return
	}
	r.Body = http.MaxBytesReader(out, r.Body, maxUploadBytes)
	result, err := w.importUpload(r)
	_, _ = io.Copy(io.Discard, r.Body) // a browser reads no answer until it has sent everything
	if err != nil {
		writeError(out, err)
		return
	}
	writeJSON(out, result)
}

func (w *Workspace) importUpload(r *http.Request) (importResult, error) {
	var result importResult
	files, err := readUpload(r, func(warning string) { result.Warnings = append(result.Warnings, warning) })
	if err != nil {
		return importResult{}, err
	}
	if len(files) == 0 {
		return importResult{}, errors.New("there is no file to import")
	}
	imported, err := w.Import(files...)
	if err != nil {
		return importResult{}, err
	}
	result.Summary = imported.String()
	return result, nil
}

// readUpload returns the files of a multipart form, decoded into conversations. A part with no file
// name holds dataset.Options as JSON, which apply to the files after it.
func readUpload(r *http.Request, warn func(string)) ([]project.File, error) {
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, err
	}
	options := dataset.Options{Warn: warn}
	var files []project.File
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		if part.FileName() == "" {
			if err := json.NewDecoder(part).Decode(&options); err != nil {
				return nil, err
			}
			continue
		}
		conversations, err := dataset.Decode(part, part.FileName(), options)
		if err != nil {
			return nil, err
		}
		files = append(files, project.File{Name: part.FileName(), Conversations: conversations})
	}
}
