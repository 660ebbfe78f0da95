package metrics

import (
	"fmt"
	"slices"
)

// CheckExclude returns an error if an excluded label is not among labels, or if none would be left.
func CheckExclude(excluded, labels []string) error {
	for _, label := range excluded {
		if !slices.Contains(labels, label) {
			return fmt.Errorf("cannot exclude %q: the labels are %q", label, labels)
		}
	}
	for _, label := range labels {
		if !slices.Contains(excluded, label) {
			return nil
		}
	}
	return fmt.Errorf("cannot exclude %q: no label would be left", excluded)
}
