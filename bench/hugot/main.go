// Command hugot times that library's pure-Go backend for the benchmark, on one text at a
// time. It is a module of its own, so that erc does not depend on hugot.
//
//	go run . MODEL_FOLDER TEXT...
package main

import (
	"fmt"
	"log"
	"os"
	"time"

	"github.com/knights-analytics/hugot"
)

func main() {
	session, err := hugot.NewGoSession()
	if err != nil {
		log.Fatal(err)
	}
	pipeline, err := hugot.NewPipeline(session, hugot.FeatureExtractionConfig{ModelPath: os.Args[1], Name: "minilm"})
	if err != nil {
		log.Fatal(err)
	}
	texts := os.Args[2:]
	var start time.Time
	for range 2 { // the first round compiles a graph for each length
		start = time.Now()
		for _, text := range texts {
			if _, err := pipeline.RunPipeline([]string{text}); err != nil {
				log.Fatal(err)
			}
		}
	}
	fmt.Printf("{\"each\": %g}\n", time.Since(start).Seconds()/float64(len(texts)))
}
