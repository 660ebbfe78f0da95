// Package retriever has the built-in implementations of [erc.Retriever].
package retriever

import (
	"fmt"

	"github.com/erc/erc"
)

// Named returns the built-in retriever whose Name method gives name.
func Named(name string) (erc.Retriever, error) {
	var r BM25
	if _, err := fmt.Sscanf(name, tunedBM25, &r.K1, &r.B); err == nil || name == r.Name() {
		return r, nil
	}
	return nil, fmt.Errorf("%q is not a built-in retriever, as bm25 is", name)
}
