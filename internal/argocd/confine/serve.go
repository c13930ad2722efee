// Package confine runs users' health rules and jq paths in child processes. One step of either can take any
// amount of time or memory, and Go can stop neither within its own process.
package confine

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-dev/flotilla/internal/argocd/diff"
)

const (
	workerFlag = "--rule-worker"
	jq         = "jq"
	maxOutput  = 2 << 20
	maxKept    = 256
)

// A Program is a compiled rule. What it returns travels as JSON.
type Program = func(object map[string]any) (any, error)

// A Language compiles rules.
type Language struct {
	Name    string
	Compile func(source string) (Program, error)
}

type request struct {
	Language, Source string
	Object           json.RawMessage
}

type reply struct {
	Output json.RawMessage `json:",omitempty"`
	Err    string          `json:",omitempty"`
}

// ServeIfAsked returns at once in an ordinary process. In one that a Pool has started, it runs rules and exits.
// It knows jq besides the languages given.
func ServeIfAsked(languages ...Language) {
	if len(os.Args) != 2 || os.Args[1] != workerFlag {
		return
	}
	debug.SetMemoryLimit(usualMemory / 4 * 3)
	// Should the pod run out of memory first, the kernel is to choose a worker. This is only possible on Linux.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	requests := make(chan request)
	go func() {
		// The worker ends with its replica, even within an endless rule.
		for in := json.NewDecoder(os.Stdin); ; {
			var next request
			if in.Decode(&next) != nil {
				os.Exit(0)
			}
			requests <- next
		}
	}()
	s := server{languages: map[string]Language{jq: {jq, diff.CompileJQ}}, compiled: map[[2]string]Program{}}
	for _, language := range languages {
		s.languages[language.Name] = language
	}
	// The first reply says that the worker has started.
	for out, answer := json.NewEncoder(os.Stdout), (reply{}); out.Encode(answer) == nil; {
		output, err := s.run(<-requests)
		if answer = (reply{Output: output}); err != nil {
			answer = reply{Err: fmt.Sprintf("%.4096s", err)}
		}
	}
	os.Exit(1)
}

type server struct {
	languages map[string]Language
	compiled  map[[2]string]Program
}

func (s server) run(r request) (output []byte, err error) {
	key := [2]string{r.Language, r.Source}
	program := s.compiled[key]
	if program == nil {
		if program, err = s.languages[r.Language].Compile(r.Source); err != nil {
			return nil, err
		}
		if len(s.compiled) == maxKept {
			clear(s.compiled)
		}
		s.compiled[key] = program
	}
	var object map[string]any
	if err := kjson.Unmarshal(r.Object, &object); err != nil {
		return nil, err
	}
	result, err := program(object)
	if err != nil {
		return nil, err
	}
	if output, err = json.Marshal(result); len(output) > maxOutput {
		return nil, fmt.Errorf("its result is larger than %d MiB", maxOutput>>20)
	}
	return output, err
}
