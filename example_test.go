package erc_test

import (
	"context"
	"fmt"
	"log"

	"github.com/erc/erc"
	_ "github.com/erc/erc/mplp"
)

func Example() {
	ctx := context.Background()
	m, err := erc.Open(ctx, "testdata/models/mplp-format1")
	if err != nil {
		log.Fatal(err)
	}
	defer m.Close()

	chat := erc.NewSession(m)
	for _, u := range []erc.Utterance{
		{Speaker: "Ana", Text: "The van is here."},
		{Speaker: "Ben", Text: "Already? That is great!"},
	} {
		p, err := chat.Add(ctx, u)
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(u.Speaker, p.Label)
	}
	// Output:
	// Ana neutral
	// Ben joy
}
