package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/erc/erc/report"
)

// checkReportPath returns an error if a report could not be saved at path, so that a command can
// fail before doing any work. An empty path asks for no report.
func checkReportPath(path string) error {
	if path == "" || isStream(path) {
		return nil
	}
	if err := checkReplaceable(path); err != nil {
		return err
	}
	temp, err := createTempBeside(followLinks(path))
	if err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	_ = temp.Close() // nothing was written
	return os.Remove(temp.Name())
}

// checkReplaceable returns an error unless the file at path is missing, empty or an earlier report,
// so that a report never overwrites the user's other files.
func checkReplaceable(path string) error {
	old, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	defer old.Close()
	info, err := old.Stat()
	if err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	isReport, err := report.Recognise(old)
	if err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	if !isReport && info.Size() > 0 {
		return fmt.Errorf("--report would replace %s, which is not one of erc's reports: choose another file", path)
	}
	return nil
}

// saveReport saves the page that render writes. An empty path asks for no report.
func saveReport(path string, render func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var page bytes.Buffer
	if err := render(&page); err != nil {
		return err
	}
	if isStream(path) {
		return os.WriteFile(path, page.Bytes(), 0o600)
	}
	// Another file may have taken the name while the command ran.
	if err := checkReplaceable(path); err != nil {
		return err
	}
	if err := replaceFile(followLinks(path), page.Bytes()); err != nil {
		return fmt.Errorf("the report %s was not saved: %w", path, err)
	}
	return nil
}

// replaceFile writes a new file and renames it over the old one, so a failure leaves the old
// one whole. Only its owner can read the new file, since a report quotes people.
func replaceFile(path string, content []byte) error {
	temp, err := createTempBeside(path)
	if err != nil {
		return err
	}
	defer func() {
		// After a success, both have nothing left to do.
		_ = temp.Close()
		_ = os.Remove(temp.Name())
	}()
	if _, err := temp.Write(content); err != nil {
		return err
	}
	if err := temp.Sync(); err != nil {
		return err
	}
	if err := temp.Close(); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

func createTempBeside(path string) (*os.File, error) {
	return os.CreateTemp(filepath.Dir(path), ".erc-report-")
}

// followLinks returns the file that a symbolic link names, so that saving keeps the link.
func followLinks(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path // there is no such file yet
	}
	return target
}

// isStream reports whether path is a pipe or a device, such as /dev/null. One of those is
// written to, and never replaced.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0
}
