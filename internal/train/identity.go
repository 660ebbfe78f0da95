package train

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An Identity is everything that decides a run's result, by name.
type Identity map[string]string

// Differences describes how id differs from an earlier identity. It is empty if they are equal.
func (id Identity) Differences(earlier Identity) string {
	both := Identity{}
	maps.Copy(both, earlier)
	maps.Copy(both, id)
	var list []string
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if id[key] != earlier[key] {
			list = append(list, fmt.Sprintf("%s was %s and is now %s", key, earlier[key], id[key]))
		}
	}
	return strings.Join(list, "; ")
}
