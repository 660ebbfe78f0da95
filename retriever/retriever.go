// Package retriever has the built-in implementations of [erc.Retriever].
package retriever

import (
	"fmt"
	"strings"

	"github.com/erc/erc"
)

// Named returns the built-in retriever whose Name method gives name. A [BERTScore] from
// here has no encoder, and can only load a saved index.
func Named(name string) (erc.Retriever, error) {
	if strings.HasPrefix(name, bertScorePrefix) {
		return BERTScore{name: name}, nil
	}
	var r BM25
	if name == r.Name() {
		return r, nil
	}
	if _, err := fmt.Sscanf(name, tunedBM25, &r.K1, &r.B); err != nil {
		return nil, fmt.Errorf("%q is not a built-in retriever", name)
	}
	return r, nil
}
