// Command chatservice labels the messages of many chat rooms as they arrive.
//
//	curl -d speaker=Ana -d 'text=Again?!' localhost:8080/rooms/lobby
package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"sync"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/pretrained"
)

// service keeps a Session for each room. All of them share one model, and so its batches.
func service(model erc.Classifier) http.Handler {
	var rooms sync.Map
	mux := http.NewServeMux()
	mux.HandleFunc("POST /rooms/{room}", func(w http.ResponseWriter, r *http.Request) {
		if err := r.ParseForm(); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		session, _ := rooms.LoadOrStore(r.PathValue("room"), erc.NewSession(model))
		message := erc.Utterance{Speaker: r.Form.Get("speaker"), Text: r.Form.Get("text")}
		p, err := session.(*erc.Session).Add(r.Context(), message)
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		answer := map[string]any{"label": p.Label, "confidence": p.Confidence}
		_ = json.NewEncoder(w).Encode(answer) // fails only if the client has gone
	})
	mux.HandleFunc("DELETE /rooms/{room}", func(_ http.ResponseWriter, r *http.Request) {
		rooms.Delete(r.PathValue("room"))
	})
	return http.MaxBytesHandler(mux, 64<<10)
}

func main() {
	model, err := pretrained.Open(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	server := http.Server{Addr: "localhost:8080", Handler: service(model), ReadTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
