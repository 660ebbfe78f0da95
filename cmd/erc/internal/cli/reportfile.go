package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// checkReport fails early if a report could not be saved, or would replace anything but a page.
func checkReport(path string) error {
	if path == "" {
		return nil
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	old, err := os.Open(path)
	if err != nil {
		return nil //nolint:nilerr // there is nothing to lose, and saving reports any fault
	}
	defer old.Close()
	const page = "<!doctype html>"
	if start, err := io.ReadAll(io.LimitReader(old, int64(len(page)))); err != nil || len(start) > 0 && string(start) != page {
		return fmt.Errorf("--report would replace %s, which is no report: choose another file", path)
	}
	return nil
}

// saveReport leaves it readable by its owner alone, since it quotes people.
func saveReport(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var page bytes.Buffer
	if err := write(&page); err != nil {
		return err
	}
	return os.WriteFile(path, page.Bytes(), 0o600)
}
